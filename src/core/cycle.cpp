#include "core/cycle.hpp"

#include <vector>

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

}  // namespace launchbench
