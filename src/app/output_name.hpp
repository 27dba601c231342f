#pragma once

#include <ctime>
#include <string>

#include "device/gpu.hpp"

namespace launchbench {

// Fills in {host}, {gpu}, {model}, {rank} and {time}. Throws UsageError for any other {word}.
std::string expand_output_name(const std::string& pattern, const Gpu& gpu, int rank,
                               std::time_t time = std::time(nullptr));

inline bool has_placeholder(const std::string& pattern, const std::string& name) {
  return pattern.find("{" + name + "}") != std::string::npos;
}

}  // namespace launchbench
