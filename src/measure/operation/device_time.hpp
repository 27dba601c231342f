// `device`, and the two times that follow from it. If samples stay void, these note why in the
// subject's findings and give no metric.
#pragma once

#include "launchbench/measure.hpp"
#include "measure/operation/subject.hpp"

namespace launchbench {

// One repetition of `device`, and for a recorded operation of `as_graph`.
Readings time_device(Subject& subject, const Plan& plan, int least);

// One repetition of `device_cold`, if emptying the L2 cache changes `device` by over a tenth.
Readings time_cold(Subject& subject, Duration device, Duration budget);

}  // namespace launchbench
