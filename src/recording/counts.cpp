#include "launchbench/counts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "recording/tally.hpp"

namespace launchbench {
namespace {

void add_site(std::vector<Site>& sites, const Location& own, const Tallied& entry) {
  auto site = std::ranges::find_if(sites, [&](const Site& each) {
    return std::tie(each.file, each.line, each.function, each.call) ==
           std::tie(own.file, own.line, own.function, entry.call);
  });
  if (site == sites.end())
    site = sites.insert(site, {own.file, own.line, own.function, entry.call});
  site->count += entry.count;
}

std::int64_t rank_and_sum(std::vector<Site>& sites) {
  std::ranges::stable_sort(sites, std::greater(), &Site::count);
  std::int64_t sum = 0;
  for (const Site& site : sites) sum += site.count;
  return sum;
}

std::string complaint(const char* what, std::optional<std::int64_t> limit, std::int64_t count,
                      const std::vector<Site>& sites) {
  constexpr std::size_t most_shown = 10;
  if (!limit || count <= *limit) return "";
  std::string text = fmt::format("{}: {}, where at most {} were expected\n", what, count, *limit);
  for (std::size_t i = 0; i < std::min(most_shown, sites.size()); ++i) {
    const Site& site = sites[i];
    text += fmt::format("  {} at {}: {}\n", site.count,
                        Location{site.file, site.line, site.function}.brief(), site.call);
  }
  return text;
}

}  // namespace

Counts count(const std::function<void()>& callable) { return expect({}, callable); }

Counts expect(const Limits& limits, const std::function<void()>& callable) {
  Tally tally;
  callable();
  const std::vector<Tallied> entries = tally.take();
  std::vector<recorder::Id> ids;
  ids.reserve(entries.size());
  for (const Tallied& entry : entries) ids.push_back(entry.stack);
  tally.stacks().prepare(ids);

  Counts counts;
  for (const Tallied& entry : entries) {
    const Stack& stack = tally.stacks()[entry.stack];
    if (entry.what == Counted::copy) counts.copies += entry.count;
    if (entry.what == Counted::launch) add_site(counts.launch_sites, stack.own(), entry);
    if (std::ranges::any_of(limits.allow, [&](const auto& text) { return stack.mentions(text); }))
      continue;
    if (entry.what == Counted::wait) add_site(counts.wait_sites, stack.own(), entry);
    if (entry.what == Counted::allocation) add_site(counts.allocation_sites, stack.own(), entry);
  }
  counts.launches = rank_and_sum(counts.launch_sites);
  counts.waits = rank_and_sum(counts.wait_sites);
  counts.allocations = rank_and_sum(counts.allocation_sites);
  const std::string complaints =
      complaint("launches", limits.launches, counts.launches, counts.launch_sites) +
      complaint("waits", limits.waits, counts.waits, counts.wait_sites) +
      complaint("allocations", limits.allocations, counts.allocations, counts.allocation_sites);
  if (!complaints.empty()) throw LimitExceeded(complaints);
  return counts;
}

}  // namespace launchbench
