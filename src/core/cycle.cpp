#include "core/cycle.hpp"

#include <algorithm>
#include <vector>

#include "core/statistics.hpp"

namespace launchbench {

std::optional<std::size_t> find_cycle(std::span<const std::uint64_t> values) {
  if (values.size() < 2) return 1;
  // For each beginning, the longest shorter beginning that it also ends with.
  std::vector<std::size_t> border(values.size());
  for (std::size_t i = 1, length = 0; i < values.size(); ++i) {
    while (length > 0 && values[i] != values[length]) length = border[length - 1];
    if (values[i] == values[length]) ++length;
    border[i] = length;
  }
  const std::size_t period = values.size() - border.back();
  return 2 * period <= values.size() ? std::optional(period) : std::nullopt;
}

std::optional<std::size_t> find_cycle_of_slow_calls(std::span<const double> times,
                                                    std::size_t repeats) {
  if (times.size() < 2 * repeats) return std::nullopt;
  std::vector<double> sorted(times.begin(), times.end());
  std::ranges::sort(sorted);
  const double quick = quantile(sorted, 0.25);
  const double slow = sorted[sorted.size() - repeats];
  std::vector<std::uint64_t> are_slow;
  for (const double time : times) are_slow.push_back(2 * time > quick + slow ? 1 : 0);
  const std::size_t period = find_cycle(are_slow).value_or(1);
  const bool matters = (slow - quick) * static_cast<double>(std::ranges::count(are_slow, 1)) >
                       ((0.1 * quick) + 2000) * static_cast<double>(times.size());
  return period > 1 && repeats * period <= times.size() && matters ? std::optional(period)
                                                                   : std::nullopt;
}

}  // namespace launchbench
