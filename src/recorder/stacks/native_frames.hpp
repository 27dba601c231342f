#pragma once

#include "recorder/process.hpp"

namespace launchbench::recorder {

// The calling thread's stack, outside the recorder. `hint` is anything that tends to differ between
// stacks of the same depth.
Id native_stack(Thread& thread, Word hint);

}  // namespace launchbench::recorder
