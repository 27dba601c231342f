#include "measure/operation/behaviour.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/cycle.hpp"

namespace launchbench {
namespace {

// The weight of three unusual calls, or two standard errors if that is more.
double margin_of(std::span<const CallCounts> calls, int CallCounts::* count) {
  if (calls.empty()) return 0;
  const auto for_a_call = [&](const CallCounts& each) {
    return static_cast<double>(each.*count) / each.calls;
  };
  const auto [least, most] = std::ranges::minmax_element(calls, {}, for_a_call);
  const auto size = static_cast<double>(calls.size());
  double sum = 0;
  for (const CallCounts& each : calls) sum += for_a_call(each);
  double squares = 0;
  for (const CallCounts& each : calls) squares += std::pow(for_a_call(each) - (sum / size), 2);
  return std::max(3 * (for_a_call(*most) - for_a_call(*least)), 2 * std::sqrt(squares)) / size;
}

}  // namespace

void Behaviour::find_margins(std::span<const CallCounts> calls) {
  margins = {.launches = margin_of(calls, &CallCounts::launches),
             .waits = margin_of(calls, &CallCounts::waits),
             .allocations = margin_of(calls, &CallCounts::allocations)};
}

void Behaviour::summarise(std::span<const CallCounts> calls) {
  std::vector<std::uint64_t> signatures;
  signatures.reserve(calls.size());
  for (const CallCounts& each : calls) signatures.push_back(each.signature);
  const std::optional<std::size_t> period = has_gaps ? std::nullopt : find_cycle(signatures);
  is_recorded = true;
  is_irregular = !period || times_differ;
  cycle = static_cast<int>(period.value_or(1));
  find_margins(cycle > 1 ? calls.first(0) : calls);

  calls = calls.last(calls.size() - (calls.size() % period.value_or(1)));
  const auto mean_of = [&](auto count) {
    double sum = 0;
    for (const CallCounts& each : calls) sum += std::invoke(count, each);
    return sum / static_cast<double>(std::max<std::size_t>(1, calls.size()));
  };
  launches = mean_of(&CallCounts::launches);
  operations = mean_of(&CallCounts::operations);
  waits = mean_of(&CallCounts::waits);
  allocations = mean_of(&CallCounts::allocations);
  waiting_share = mean_of([](const CallCounts& each) { return std::min(each.waits, 1); });

  if (calls.empty() || times_differ) return;
  std::map<std::uint64_t, int> kinds;
  for (const CallCounts& each : calls) ++kinds[each.signature];
  usual_signature =
      std::ranges::max_element(kinds, {}, [](auto kind) { return kind.second; })->first;
  odd_share = mean_of([&](const CallCounts& each) { return is_odd(each) ? 1 : 0; });
}

}  // namespace launchbench
