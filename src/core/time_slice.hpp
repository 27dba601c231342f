// How a neighbour on the GPU shows, to the recorder's gates and to the machine's probe alike.
#pragma once

#include <cstdint>

namespace launchbench {

// A spinning kernel that stands still for this long has lost the GPU to another process.
inline constexpr std::int64_t least_time_slice_ns = 500'000;

}  // namespace launchbench
