// All that is measured of an operation's calls.
#pragma once

#include "measure/operation/subject.hpp"

namespace launchbench {

// One repetition of the metrics of the public measure_latency, for a studied operation.
Readings measure_latency(Subject& subject);

// Studies it, and repeats that within the meter's budget or its number of calls.
Readings measure_within_budget(MeterState& meter, Workload& work);

}  // namespace launchbench
