// Finds out how an operation behaves, before it is timed.
#pragma once

#include "measure/operation/subject.hpp"

namespace launchbench {

// The first call's work all went to another GPU than the meter's.
struct WorkIsElsewhere {
  int gpu;
};

// A fifth of them to warm up, and an eighth more to time on the device if that is enough to tell
// by.
std::int64_t calls_to_study(std::int64_t total);

// Warms it up in a plain loop, and fills in its behaviour. Its first call, which may load, compile
// or tune, is outside the budget; this returns when that ended. A slow operation takes the few
// calls that it needs in any case. With a fixed number of calls, it takes calls_to_study().
// Only a meter's first operation may throw WorkIsElsewhere.
Clock::time_point study(Subject& subject, Duration budget, bool is_first = true);

// For an operation that has been set up anew, and so may have other streams.
void resume_study(Subject& subject, const Behaviour& known);

}  // namespace launchbench
