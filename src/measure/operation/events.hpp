// A call's work between two CUDA events, as programs usually time it, and behind a gate.
#pragma once

#include "launchbench/measure.hpp"
#include "measure/operation/subject.hpp"

namespace launchbench {

// One repetition of `events`.
Readings time_events(Subject& subject, const Plan& plan, int least);

// One repetition of `events_gated` and `events_net`, or a finding that says why there is none.
Readings time_gated_events(Subject& subject, const Plan& plan, int least);

}  // namespace launchbench
