// How users' operations and comparisons are filed, from C++ and from Python alike.
#pragma once

#include <string>
#include <vector>

#include "launchbench/registry.hpp"
#include "results/outcome.hpp"

namespace launchbench {

// For a row that measures the operation of that name.
inline Provenance of_operation(const std::string& operation, std::string_view family,
                               const TextAxes& texts = {}) {
  Provenance provenance{.own = true, .operation = operation, .text_axes = texts};
  if (family == "latency") provenance.headlines = {"pace", "call", "complete", "device"};
  if (family == "depth") provenance.headlines = {"depth"};
  return provenance;
}

inline std::vector<MeasurementFamily> families_of_operations() {
  return {
      {"latency", "One call", "What one call of each operation takes the host and the device.", 10},
      {"compare", "Comparisons", "B's time over A's, taken in pairs.", 15},
      {"depth", "Queue depth", "How many calls return while the device is held.", 20},
      {"burst", "Bursts", "Many calls in a row.", 40}};
}

}  // namespace launchbench
