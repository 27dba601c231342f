#pragma once

#include "launchbench/error.hpp"

namespace launchbench {

// A function of the driver API as CUDA 12.0 declares it, with no link-time need for the driver.
// Throws Skip where the driver lacks it.
void* driver_function(const char* name);
// As a later version declares it: 12050 is 12.5.
void* driver_function(const char* name, unsigned version);

namespace detail {

template <class Function, class... Arguments>
void call_driver(const char* name, unsigned version, Arguments... arguments) {
  const auto function = reinterpret_cast<Function*>(driver_function(name, version));
  check(static_cast<cudaError_t>(function(arguments...)), name);  // both APIs number errors alike
}

}  // namespace detail
}  // namespace launchbench
