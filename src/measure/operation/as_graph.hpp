// What the device's time would be if a call were replayed as a graph.
#pragma once

#include "measure/operation/gated.hpp"

namespace launchbench {

// Adds `as_graph`, or `as_graph_at_least` where no estimate can be trusted. Throws StayedVoid.
void add_as_graph(Readings& readings, Subject& subject, const DeviceSample& sample);

}  // namespace launchbench
