// Which stack a call gets: its thread's Python frames, another thread's, or its native frames.
#pragma once

#include "recorder/stacks/log.hpp"
#include "recorder/stacks/native_frames.hpp"
#include "recorder/stacks/python_frames.hpp"

namespace launchbench::recorder {

// Whether the call is, or may turn out to be, a wait or an allocation.
inline bool may_be_reported(const Record& record) {
  return record.has(flag::waits) || record.kind == Kind::allocate || is_query(record.kind);
}

// A thread with no Python frames, such as autograd's, works for the one that last launched from
// Python, which is waiting for it. So its calls get that thread's stack.
//
// Reading it takes several system calls. A call that is not counted by its line, such as the
// recording of an event, gets what was read the last time that it followed the same stack there.
inline Id borrowed_stack(Thread& thread, const Thread& lead, const Record& record, Word period) {
  constexpr auto relaxed = std::memory_order_relaxed;
  const bool is_same_errand = process.launcher.load(relaxed) == &thread &&
                              process.now() - thread.last_call_end.load(relaxed) < 200'000;
  if (!is_same_errand || record.has(flag::waits)) thread.borrowed = 0;
  if (thread.borrowed != 0) [[likely]]
    return thread.borrowed;
  if (is_work(record.kind) || may_be_reported(record)) {
    return thread.borrowed = other_python_stack(lead.python_state);
  }
  const Word hash = mix(mix(mix(8, period), lead.last_stack), record.call);
  const Id known = recall(hash);
  return known != 0 ? known : remember(hash, other_python_stack(lead.python_state));
}

// The kind is the record's. Given apart, it is a constant in a launch's own code.
[[gnu::always_inline]] inline void take_stack(Thread& thread, Kind kind, Record& record) {
  const Word state = own_python_state();
  thread.python_state.store(state, std::memory_order_relaxed);
  constexpr Word records_in_a_period = 1U << 14U;
  const Word period = thread.written / records_in_a_period;
  record.stack = !is_launch(kind) && may_be_reported(record)
                     ? own_python_stack(state)
                     : recent_python_stack(state, period, thread.recent_frames);
  thread.last_stack.store(record.stack, std::memory_order_relaxed);
  if (record.stack != 0 && !thread.is_autograds) [[likely]]
    return;
  const Thread* lead = process.lead.load(std::memory_order_relaxed);
  const bool can_borrow = lead != nullptr && lead != &thread && lead->python_state != 0;
  if (const Id outer = can_borrow ? borrowed_stack(thread, *lead, record, period) : 0) {
    record.stack = record.stack == 0 ? outer : join_stacks(record.stack, outer);
    record.set(flag::borrowed_stack);
  } else if (record.stack == 0) {
    record.stack = native_stack(thread, record.subject * (is_launch(kind) ? 1 : 0));
  }
}

}  // namespace launchbench::recorder
