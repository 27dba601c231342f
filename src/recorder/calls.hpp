// From a wrapped call to its record.
#pragma once

#include <cstdint>

#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {

// Makes the call, and records it.
CUresult record_call(const Slot& slot, const Arguments& arguments);

}  // namespace launchbench::recorder
