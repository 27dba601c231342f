#include "recorder/waits.hpp"

#include <algorithm>

#include "recorder/gates/long_gate.hpp"
#include "recorder/stacks/of_a_call.hpp"

namespace launchbench::recorder {

// Queries further apart than this, such as a watchdog's, are not one run.
constexpr std::int64_t longest_gap_in_a_poll = 20'000'000;

bool follow_poll(Thread& thread, Record& record, CUresult result) {
  Poll& poll = thread.poll;
  if (poll.count < 2 && record.begin - poll.last > longest_gap_in_a_poll) poll = {};
  const Word key = mix(mix(record.stream, record.subject), record.stack);
  const bool is_repeated = std::ranges::find(poll.unfinished, key) != poll.unfinished.end();
  poll.last = record.end;
  if (result == CUDA_ERROR_NOT_READY) {
    if (poll.count == 0) poll.begin = record.begin;
    poll.unfinished[poll.count++ % poll.unfinished.size()] = key;
    if (is_repeated && process.is_holding) release_held_work();
    return false;
  }
  if (!is_repeated) return poll.count == 0;
  record.begin = poll.begin;
  record.shape = native_stack(thread, 0);
  record.set(flag::waits);
  poll = {};
  return true;
}

void join_with_earlier_wait(Thread& thread, Record& record) {
  // Native stacks always differ, since the copy and the synchronisation are two calls.
  const Id place =
      (thread.python_state.load(std::memory_order_relaxed) != 0 ? record.stack : 0) + 1;
  const bool synchronises =
      record.kind == Kind::wait_for_stream || record.kind == Kind::wait_for_context;
  // A library that waits in its own way may also have the driver wait, here or in its own threads.
  const bool is_inside_one = record.has(flag::waits) && process.waits_outside > 0 &&
                             (thread.is_waiting_outside || own_python_state() == 0);
  if (is_inside_one || (synchronises && thread.waiting_copy == place))
    record.set(flag::ends_a_wait);
  thread.waiting_copy = record.kind == Kind::copy && record.has(flag::waits) ? place : 0;
}

std::int64_t begin_wait_outside() {
  Thread* thread = process.wants(Feature::calls) ? this_thread() : nullptr;
  if (thread == nullptr) return 0;
  if (process.is_holding) release_held_work();
  thread->is_in_call = thread->is_waiting_outside = true;
  ++process.waits_outside;
  return process.now();
}

void end_wait_outside(std::int64_t begin, const char* name) {
  Thread* thread = begin != 0 ? this_thread() : nullptr;
  if (thread == nullptr) return;
  Record record{};
  record.begin = begin;
  record.end = process.now();
  record.subject = intern_text(name);
  record.kind = Kind::wait_outside;
  record.flags = flag::waits;
  const Thread* launcher = process.launcher;
  record.gpu = launcher != nullptr ? launcher->gpu : 0;
  if (process.wants(Feature::stacks)) take_stack(*thread, record.kind, record);
  thread->write(record);
  thread->last_call_end = record.end;
  thread->is_in_call = thread->is_waiting_outside = false;
  --process.waits_outside;
}

}  // namespace launchbench::recorder
