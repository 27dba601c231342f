#include "watch/calls/pauses.hpp"

#include <algorithm>
#include <numeric>

namespace launchbench::watch {
namespace {

constexpr Ns longest_dispatch = 5'000'000;
constexpr Ns alike = 4;            // times as long
constexpr Ns gaps_in_a_pause = 8;  // where no stack tells what it is

bool is_receiving(const Site& site) {
  return site.idioms.receives && site.first.has(recorder::flag::asleep);
}

Cause cause_of_pause(Sites& sites, SiteId id, Ns length, Ns usual) {
  const Site& site = sites[id];
  if (site.first.has(recorder::flag::collecting)) return Cause::host_work;
  if (site.idioms.awaits_jax && site.first.has(recorder::flag::asleep)) return Cause::waits;
  if (site.idioms.loads_input || is_receiving(site)) return Cause::input;
  const bool is_dispatch = site.lacks_own_stack
                               ? length <= gaps_in_a_pause * usual
                               : length <= longest_dispatch && sites.is_dispatch(id);
  return is_dispatch ? Cause::launches : Cause::host_work;
}

SiteId site_of_sample(Sites& sites, const Gap& gap, const Record& sample) {
  return sites.of_pause(sample, sites[gap.next].first.stack);
}

}  // namespace

void Pauses::preview(Sites& sites, const Gap& gap) {
  if (gap.samples.empty()) return;
  const auto seen = before_.find(gap.next);
  if (seen != before_.end() && seen->second.length <= gap.end - gap.begin) return;
  before_[gap.next] = {site_of_sample(sites, gap, *gap.samples.front()), gap.end - gap.begin};
}

void Pauses::fill(Sites& sites, const Gap& gap, Ns usual, std::vector<Call>& calls) {
  const Ns length = gap.end - gap.begin;
  const Ns last = gap.end - usual;
  Ns begin = gap.begin;
  const auto append = [&](SiteId site, Ns end) {
    const Cause cause = cause_of_pause(sites, site, length, usual);
    if (end <= begin || (cause == Cause::launches && sites[site].lacks_own_stack)) return;
    if (begin > gap.begin && calls.back().site == site) {
      calls.back().end = calls.back().returned = end;
    } else {
      const auto line_of = [&](SiteId id) {
        return sites[id].lacks_own_stack ? nullptr : &sites.stack_of(id).own();
      };
      const bool goes_on = begin > gap.begin && line_of(calls.back().site) == line_of(site);
      calls.push_back({.begin = begin,
                       .end = end,
                       .called = begin,
                       .returned = end,
                       .site = site,
                       .awaited = cause == Cause::waits ? marker::all_work : marker::none,
                       .kind = Kind::pause,
                       .on_host = cause,
                       .goes_on_pausing = goes_on,
                       .is_receiving = cause == Cause::input && is_receiving(sites[site])});
    }
    begin = end;
  };

  for (std::size_t i = 0; i < gap.samples.size(); ++i) {
    const SiteId site = site_of_sample(sites, gap, *gap.samples[i]);
    const bool is_last = i + 1 == gap.samples.size();
    const Ns end = is_last ? last : std::midpoint(gap.samples[i]->end, gap.samples[i + 1]->end);
    append(site, std::min(end, last));
    if (Seen& seen = before_[gap.next]; length <= alike * seen.length) seen.site = site;
  }
  if (!gap.samples.empty()) return;
  // A far longer pause, such as a checkpoint's, says nothing about this one.
  const auto seen = before_.find(gap.next);
  const bool is_alike = seen != before_.end() && seen->second.length <= alike * length;
  append(is_alike ? seen->second.site : site_of_sample(sites, gap, {}), last);
}

}  // namespace launchbench::watch
