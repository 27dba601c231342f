#include "recorder/calls.hpp"

#include <algorithm>

#include "recorder/copies.hpp"
#include "recorder/gates/long_gate.hpp"
#include "recorder/gates/short_gate.hpp"
#include "recorder/stacks/log.hpp"
#include "recorder/stacks/native_frames.hpp"
#include "recorder/stacks/python_frames.hpp"
#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {
namespace {

// Queries further apart than this, such as a watchdog's, are not one run.
constexpr std::int64_t longest_gap_in_a_poll = 20'000'000;

void set(Record& record, unsigned flags) { record.flags |= static_cast<std::uint8_t>(flags); }

CUstream stream_of(const Call& call, const Slot& slot, const Arguments& arguments) {
  CUstream stream = nullptr;
  if (call.form == Form::launch_ex) {
    if (const auto* config = as_pointer<CUlaunchConfig>(arguments[0])) stream = config->hStream;
  } else if (call.stream == absent) {
    return nullptr;
  } else if (call.stream != default_stream) {
    stream = as_pointer<CUstream_st>(arguments.at_position(call.stream));
  }
  if (stream != nullptr) return stream;
  return slot.is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// The grid, the block and the shared memory. Each is 32 bits, and the rest of its word is rubbish.
Word size_of_launch(const Call& call, const Arguments& arguments) {
  std::array<std::uint32_t, 7> sizes{};
  if (call.form == Form::launch) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      sizes[i] = static_cast<std::uint32_t>(arguments[i + 1]);
    }
  } else if (call.form == Form::launch_ex && arguments[0] != 0) {
    __builtin_memcpy(sizes.data(), as_pointer<CUlaunchConfig>(arguments[0]), sizeof sizes);
  }
  Word hash = 0;
  for (const std::uint32_t size : sizes) hash = (hash * 1021) + size;
  return hash;
}

unsigned flags_of_stream(Thread& thread, CUstream stream) {
  const bool is_default = as_word(stream) <= per_thread_stream;
  Word& known = thread.streams[mix(0, as_word(stream)) % thread.streams.size()];
  const bool is_new = !is_default && (known & ~Word{1}) != as_word(stream);
  // A new stream's capture may have begun before the recorder was there to count it.
  if ((is_new || process.open_captures.load(std::memory_order_relaxed) > 0) &&
      is_capturing(stream)) {
    return flag::captured;
  }
  if (is_new) {
    unsigned flags = CU_STREAM_NON_BLOCKING;
    driver.stream_flags(stream, &flags);
    known = as_word(stream) + ((flags & CU_STREAM_NON_BLOCKING) == 0 ? 1 : 0);
  }
  const bool is_blocking = is_default ? stream == CU_STREAM_PER_THREAD : (known & 1U) != 0;
  return is_blocking ? flag::blocking_stream : 0;
}

void locate(Thread& thread, CUstream stream, Record& record) {
  CUcontext context = nullptr;
  driver.current_context(&context);
  const std::uint32_t destructions = process.destructions.load(std::memory_order_relaxed);
  if (context != thread.context || destructions != thread.destructions) {
    thread.context = context;
    thread.destructions = destructions;
    thread.streams = {};
    thread.gpu = describe_current_gpu(process.shared());
  }
  record.gpu = thread.gpu;
  if (stream == nullptr) return;
  const bool is_default = as_word(stream) <= per_thread_stream;
  record.stream = as_word(stream) + (is_default ? as_word(context) : 0);
  set(record, flags_of_stream(thread, stream));
}

unsigned flags_of(const Call& call, const Arguments& arguments, Record& record) {
  switch (call.kind) {
    case Kind::copy:
    case Kind::memset: {
      const Transfer transfer = inspect_transfer(call, arguments);
      record.subject = transfer.bytes;
      return (transfer.waits ? flag::waits : 0) | (transfer.is_download ? flag::download : 0) |
             (transfer.has_host_memory ? flag::host_memory : 0);
    }
    case Kind::allocate:
      return call.stream != absent ? flag::stream_ordered : 0;
    case Kind::free:
      if (call.stream != absent) return flag::stream_ordered;
      return record.subject != 0 ? flag::waits : 0;
    case Kind::wait_for_stream:
    case Kind::wait_for_event:
    case Kind::wait_for_context:
    case Kind::load:
      return flag::waits;
    default:
      return 0;
  }
}

// A thread with no Python frames, such as autograd's, works for the one that last launched from
// Python, which is waiting for it. So its calls get that thread's stack.
Id borrowed_stack(Thread& thread, const Thread& lead, const Record& record) {
  const std::int64_t last_call = thread.last_call_end.load(std::memory_order_relaxed);
  const bool is_same_errand = process.launcher == &thread && process.now() - last_call < 200'000;
  if (thread.borrowed == 0 || !is_same_errand || record.has(flag::waits)) {
    thread.borrowed = other_python_stack(lead.python_state);
  }
  return thread.borrowed;
}

void take_stack(Thread& thread, Record& record) {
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
    set(record, flag::borrowed_stack);
  } else if (record.stack == 0) {
    record.stack = native_stack(thread, record.subject * (is_launch(record.kind) ? 1 : 0));
  }
}

// Only a query that finds the work finished is recorded, and it stands for the run that it ends.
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
  set(record, flag::waits);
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
    set(record, flag::ends_a_wait);
  thread.waiting_copy = record.kind == Kind::copy && record.has(flag::waits) ? place : 0;
}

void name_shape(Thread& thread, const Call& call, const Arguments& arguments, Record& record) {
  const Word own = mix(mix(record.subject, size_of_launch(call, arguments)), record.flags);
  // The work before it tells apart launches that differ only in their arguments, as in a backward
  // pass, where all have one stack.
  const Word hash = mix(mix(own, record.stack), thread.last_launch);
  record.shape = static_cast<std::uint32_t>(hash) | 4U;  // which no chain's shape has
  thread.last_launch = own;
  if (!is_launch(record.kind)) return;
  if (process.launcher.load(std::memory_order_relaxed) != &thread) process.launcher = &thread;
  if (process.lead.load(std::memory_order_relaxed) != &thread &&
      !record.has(flag::borrowed_stack)) {
    process.lead = &thread;
  }
}

Record describe(Thread& thread, const Slot& slot, const Arguments& arguments, CUstream stream) {
  const Call& call = table[slot.call];
  Record record{};
  record.call = slot.call;
  record.kind = call.kind;
  if (call.subject != absent) record.subject = arguments.at_position(call.subject);
  if (call.kind == Kind::unknown) record.subject = intern_text(slot.name);
  locate(thread, stream, record);
  if (!record.has(flag::captured)) set(record, flags_of(call, arguments, record));
  if (process.wants(Feature::stacks)) take_stack(thread, record);
  if (is_work(call.kind)) name_shape(thread, call, arguments, record);
  return record;
}

}  // namespace

CUresult record_call(const Slot& slot, const Arguments& arguments) {
  Thread* thread = this_thread();
  if (thread == nullptr) return slot.forward(arguments);
  const TickClock& clock = process.shared().clock;
  constexpr unsigned timed_one_in = 127;
  const bool is_timed = thread->ring->written.load(std::memory_order_relaxed) % timed_one_in == 126;
  const std::int64_t entered = is_timed ? clock.now() : 0;
  thread->is_in_call.store(true, std::memory_order_relaxed);
  CUstream stream = stream_of(table[slot.call], slot, arguments);
  Record record = describe(*thread, slot, arguments, stream);
  if (is_timed) {
    // One in which the thread lost its CPU would count 127 times.
    const std::int64_t took = std::min<std::int64_t>(clock.now() - entered, 5000);
    process.shared().cost_ns += static_cast<Word>(took) * timed_one_in;
  }

  // Reading the clock twice is a third of what a launch's record costs.
  const bool needs_end = !is_launch(record.kind) || process.wants(Feature::samples);
  const bool needs_begin =
      needs_end || process.wants(Feature::times) || record.has(flag::borrowed_stack);
  const auto call = [&] {
    record.begin =
        needs_begin ? clock.now() : thread->last_call_end.load(std::memory_order_relaxed);
    const CUresult result = slot.forward(arguments);
    record.end = needs_end ? clock.now() : record.begin;
    return result;
  };
  CUresult result = CUDA_SUCCESS;
  if (process.is_holding.load(std::memory_order_relaxed)) {
    const HeldCall held(record, stream);
    result = call();
  } else if (is_work(record.kind) && process.takes_samples()) {
    const SampledCall sampled(*thread, record, stream);
    result = call();
    sampled.finish(result == CUDA_SUCCESS);
  } else {
    result = call();
  }

  bool is_news = true;
  if (is_query(record.kind)) {
    is_news = follow_poll(*thread, record, result);
  } else if (thread->poll.count != 0) {
    thread->poll = {};
  }
  join_with_earlier_wait(*thread, record);
  if (is_news && result == CUDA_SUCCESS) thread->write(record);
  thread->last_call_end.store(record.end, std::memory_order_relaxed);
  thread->is_in_call.store(false, std::memory_order_relaxed);
  return result;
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
  if (process.wants(Feature::stacks)) take_stack(*thread, record);
  thread->write(record);
  thread->last_call_end = record.end;
  thread->is_in_call = thread->is_waiting_outside = false;
  --process.waits_outside;
}

}  // namespace launchbench::recorder
