// From a wrapped call to its record.
#pragma once

#include <cstdint>

#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {

// Makes the call, and records it.
CUresult record_call(const Slot& slot, const Arguments& arguments);

std::int64_t begin_wait_outside();
void end_wait_outside(std::int64_t begin, const char* name);

}  // namespace launchbench::recorder
