// B's times over A's.
#pragma once

#include "measure/operation/subject.hpp"

namespace launchbench {

// One repetition of a compare/ row, for studied operations. `candidates` is how many meet A in all.
Readings compare_once(Subject& a, Subject& b, int candidates, Duration budget);

// Studies both, and repeats that within the meter's budget or its number of calls.
Readings compare_within_budget(MeterState& meter, Workload& a, Workload& b, int candidates);

}  // namespace launchbench
