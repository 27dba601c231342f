// Which stack a call gets: its thread's Python frames, another thread's, or its native frames.
#pragma once

#include "recorder/stacks/log.hpp"
#include "recorder/stacks/native_frames.hpp"
#include "recorder/stacks/python_frames.hpp"

namespace launchbench::recorder {

// A thread with no Python frames, such as autograd's, works for the one that last launched from
// Python, which is waiting for it. So its calls get that thread's stack.
inline Id borrowed_stack(Thread& thread, const Thread& lead, const Record& record) {
  const std::int64_t last_call = thread.last_call_end.load(std::memory_order_relaxed);
  const bool is_same_errand = process.launcher == &thread && process.now() - last_call < 200'000;
  if (thread.borrowed == 0 || !is_same_errand || record.has(flag::waits)) {
    thread.borrowed = other_python_stack(lead.python_state);
  }
  return thread.borrowed;
}

[[gnu::always_inline]] inline void take_stack(Thread& thread, Record& record) {
  const Word state = own_python_state();
  thread.python_state.store(state, std::memory_order_relaxed);
  constexpr Word records_in_a_period = 1U << 14U;
  const Word period = thread.ring->written.load(std::memory_order_relaxed) / records_in_a_period;
  record.stack =
      is_launch(record.kind) ? recent_python_stack(state, period) : own_python_stack(state);
  if (record.stack != 0 && !thread.is_autograds) return;
  const Thread* lead = process.lead.load(std::memory_order_relaxed);
  const bool can_borrow = lead != nullptr && lead != &thread && lead->python_state != 0;
  if (const Id outer = can_borrow ? borrowed_stack(thread, *lead, record) : 0) {
    record.stack = join_stacks(record.stack, outer);
    record.set(flag::borrowed_stack);
  } else if (record.stack == 0) {
    record.stack = native_stack(thread, record.subject * (is_launch(record.kind) ? 1 : 0));
  }
}

}  // namespace launchbench::recorder
