// Whether an operation's calls are all alike, or repeat in a cycle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace launchbench {

// The shortest period with which the values repeat, if it is seen twice. 1 if they are all equal.
std::optional<std::size_t> find_cycle(std::span<const std::uint64_t> values);

// After how many calls the slow ones recur, if they do so exactly, at least `repeats` times, and
// add over a tenth and 2 us to the mean. The times are in ns.
std::optional<std::size_t> find_cycle_of_slow_calls(std::span<const double> times,
                                                    std::size_t repeats);

}  // namespace launchbench
