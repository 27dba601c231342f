// Pace: a call's mean time in a plain loop, with no wait added between the calls.
//
// Events in the operation's streams divide the loop into blocks, so that neither filling the queue
// nor draining it is part of the time.
#pragma once

#include <cstdint>
#include <vector>

#include "measure/operation/subject.hpp"

namespace launchbench {

struct LoopPlan {
  [[nodiscard]] std::int64_t all_calls() const { return lead_in + (blocks * calls); }

  std::int64_t lead_in;  // calls that are not timed
  std::int64_t calls;    // in each block
  int blocks = 1;
};

struct PaceSample {
  Duration pace;
  Duration blocked;  // the part of it that the host spent in waits
};

// A sample for each block. What the calls asked of the driver is added to the subject's behaviour.
// Unless the number of calls is fixed, a loop that takes far longer than planned is cut short.
std::vector<PaceSample> time_loop(Subject& subject, const LoopPlan& plan);

// The most whole cycles that fit in that many calls, and at least one.
std::int64_t whole_cycles(const Subject& subject, double calls);

// Up to that many repetitions of `pace` and `blocked`, from one loop of about that many calls.
Readings measure_pace(Subject& subject, std::int64_t calls, int repetitions);

// For calls that must each be prepared for, and so can't run in a loop: adds one repetition of
// `pace`, from one of the single calls' times.
void estimate_pace(Readings& readings, const Behaviour& behaviour);

}  // namespace launchbench
