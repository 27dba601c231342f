#include "watch/calls/pauses.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace launchbench::watch {
namespace {

constexpr Ns longest_dispatch = 5'000'000;
constexpr Ns alike = 4;  // times as long
// Python's dispatch can take so long, and be over before its stack has been read.
constexpr Ns longest_unseen = 250'000;

bool is_receiving(const Site& site) {
  return site.idioms.receives && site.first.has(recorder::flag::asleep);
}

Cause cause_of_pause(Sites& sites, SiteId id, Ns length) {
  const Site& site = sites[id];
  if (site.first.has(recorder::flag::collecting)) return Cause::host_work;
  if (site.idioms.awaits_jax && site.first.has(recorder::flag::asleep)) return Cause::waits;
  if (site.idioms.loads_input || is_receiving(site)) return Cause::input;
  if (site.lacks_own_stack && site.is_python && length <= longest_unseen) return Cause::launches;
  return length <= longest_dispatch && sites.is_dispatch(id) ? Cause::launches : Cause::host_work;
}

// Whether the host has paused at the same line since its last call.
bool has_pause_like(Sites& sites, std::span<const Call> calls, SiteId id) {
  const auto line_of = [&](SiteId each) {
    return sites[each].lacks_own_stack ? nullptr : sites.place_of(each).own;
  };
  for (const Call& each : std::views::reverse(calls)) {
    if (each.kind != Kind::pause && each.holds_host) break;
    if (each.kind == Kind::pause && each.on_host != Cause::launches &&
        line_of(each.site) == line_of(id))
      return true;
  }
  return false;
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
  const std::size_t first = calls.size();
  const auto append = [&](SiteId site, Ns end) {
    if (end <= begin) return;
    const Cause cause = cause_of_pause(sites, site, length);
    if (calls.size() > first && calls.back().site == site && calls.back().end == begin) {
      calls.back().end = calls.back().returned = end;
    } else if (cause != Cause::launches || !sites[site].lacks_own_stack) {
      calls.push_back(
          {.begin = begin,
           .end = end,
           .called = begin,
           .returned = end,
           .site = site,
           .awaited = cause == Cause::waits ? marker::all_work : marker::none,
           .kind = Kind::pause,
           .on_host = cause,
           .goes_on_pausing = cause != Cause::launches && has_pause_like(sites, calls, site),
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
  if (is_alike) {
    append(seen->second.site, last);
  } else if (!gap.has_a_gate) {
    append(site_of_sample(sites, gap, {}), last);
  }
}

}  // namespace launchbench::watch
