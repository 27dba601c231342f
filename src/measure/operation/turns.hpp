// Two operations in turns that are each a plain loop, long enough that what one leaves behind, such
// as queued work or prefetched batches, does not count for the other.
#pragma once

#include <cstdint>

#include "measure/operation/pace.hpp"

namespace launchbench {

// A loader may have this many batches ready, from the other operation's turn.
inline constexpr std::int64_t calls_to_empty_a_loader = 32;

struct TurnPlan {
  [[nodiscard]] std::int64_t calls() const {
    return loop.lead_in + loop.calls + (2 * single_calls);
  }

  LoopPlan loop;
  std::int64_t single_calls;  // after the loop: that many round trips, and as many behind a gate
};

// The shortest that is right for the operation, made longer if that fits in the time.
TurnPlan plan_turn(const Subject& subject, Duration time, bool has_single_calls);
// Of exactly that many calls.
TurnPlan plan_turn_of(const Subject& subject, std::int64_t calls);

// Whether it covers whole cycles, and leaves a loader's ready batches out.
bool is_long_enough(const Subject& subject, const TurnPlan& plan);

// Where calls differ in no cycle, samples that all miss the rare ones agree closely, and are wrong.
bool may_lack_rare_calls(const Subject& subject, std::int64_t single_calls);
bool loops_lack_rare_calls(const Subject& subject);

// One repetition of `pace`, and with single calls of `call`, `complete` and `device`. Where there
// is a loader, `pace` has a sample for each half of the loop.
Readings take_turn(Subject& subject, const TurnPlan& plan);

}  // namespace launchbench
