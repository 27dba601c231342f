#include "recorder/calls.hpp"

#include <algorithm>

#include "recorder/copies.hpp"
#include "recorder/gates/long_gate.hpp"
#include "recorder/gates/short_gate.hpp"
#include "recorder/stacks/log.hpp"
#include "recorder/stacks/of_a_call.hpp"
#include "recorder/waits.hpp"
#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {
namespace {

// The grid, the block and the shared memory. Each is 32 bits, and the rest of its word is rubbish.
[[gnu::always_inline]] inline Word size_of_launch(const Call& call, const Arguments& arguments) {
  std::array<Word, 4> sizes{};
  if (call.form == Form::launch) {
    const auto pair = [&](std::size_t i) {
      return (arguments[i] << 32U) ^ static_cast<std::uint32_t>(arguments[i + 1]);
    };
    sizes = {pair(1), pair(3), pair(5), arguments[7] << 32U};
  } else if (call.form == Form::launch_ex && arguments[0] != 0) {
    __builtin_memcpy(sizes.data(), as_pointer<CUlaunchConfig>(arguments[0]), 7 * sizeof(unsigned));
  }
  return mix(sizes[0], sizes[1] << 20U) + (sizes[2] * 0x2545'f491U) + (sizes[3] * 1021);
}

[[gnu::always_inline]] inline unsigned flags_of_stream(Thread& thread, CUstream stream) {
  const bool is_default = as_word(stream) <= per_thread_stream;
  Word& known = thread.streams[mix(0, as_word(stream)) % thread.streams.size()];
  const bool is_new = !is_default && (known & ~Word{1}) != as_word(stream);
  // A new stream's capture may have begun before the recorder was there to count it.
  if (is_new || process.open_captures.load(std::memory_order_relaxed) > 0) [[unlikely]] {
    if (is_capturing(stream)) return flag::captured;
  }
  if (is_new) [[unlikely]] {
    unsigned flags = CU_STREAM_NON_BLOCKING;
    driver.stream_flags(stream, &flags);
    known = as_word(stream) + ((flags & CU_STREAM_NON_BLOCKING) == 0 ? 1 : 0);
  }
  const bool is_blocking = is_default ? stream == CU_STREAM_PER_THREAD : (known & 1U) != 0;
  return is_blocking ? flag::blocking_stream : 0;
}

[[gnu::always_inline]] inline void locate(Thread& thread, CUstream stream, Record& record) {
  CUcontext context = nullptr;
  driver.current_context(&context);
  const std::uint32_t destructions = process.destructions.load(std::memory_order_relaxed);
  if (context != thread.context || destructions != thread.destructions) [[unlikely]] {
    thread.context = context;
    thread.destructions = destructions;
    thread.streams = {};
    thread.gpu = describe_current_gpu(process.shared());
  }
  record.gpu = thread.gpu;
  if (stream == nullptr) return;
  record.stream = as_recorded(stream, context);
  record.set(flags_of_stream(thread, stream));
}

[[gnu::always_inline]] inline unsigned flags_of(const Call& call, const Arguments& arguments,
                                                Record& record) {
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

[[gnu::always_inline]] inline void name_shape(Thread& thread, const Call& call,
                                              const Arguments& arguments, Record& record) {
  const Word own = mix(mix(record.subject, size_of_launch(call, arguments)), record.flags);
  // The work before it tells apart launches that differ only in their arguments, as in a backward
  // pass, where all have one stack.
  const Word hash = mix(mix(own, record.stack), thread.last_launch);
  record.shape = static_cast<std::uint32_t>(hash) | 4U;  // which no chain's shape has
  thread.last_launch = own;
  if (!is_launch(call.kind)) return;
  if (process.launcher.load(std::memory_order_relaxed) != &thread) [[unlikely]]
    process.launcher = &thread;
  if (record.has(flag::borrowed_stack)) return;
  thread.launches.store(thread.launches.load(std::memory_order_relaxed) + 1,
                        std::memory_order_relaxed);
  if (process.lead.load(std::memory_order_relaxed) != &thread) [[unlikely]]
    process.lead = &thread;
}

[[gnu::always_inline]] inline Record describe(Thread& thread, const Call& call, const Slot& slot,
                                              const Arguments& arguments, CUstream stream) {
  Record record{};
  record.call = slot.call;
  record.kind = call.kind;
  if (call.subject != absent) record.subject = arguments.at_position(call.subject);
  if (call.kind == Kind::unknown) record.subject = intern_text(slot.name);
  locate(thread, stream, record);
  if (!record.has(flag::captured)) record.set(flags_of(call, arguments, record));
  if (process.wants(Feature::stacks)) [[likely]]
    take_stack(thread, call.kind, record);
  if (is_work(call.kind)) name_shape(thread, call, arguments, record);
  return record;
}

[[gnu::always_inline]] inline CUresult record_as(const Call& row, const Slot& slot,
                                                 const Arguments& arguments) {
  // The driver, or a profiler inside it, may make calls of its own.
  Thread* thread = own_variables.unrecorded_depth == 0 ? this_thread() : nullptr;
  const Unrecorded unrecorded;
  if (thread == nullptr) [[unlikely]]
    return slot.forward(arguments);
  constexpr unsigned timed_one_in = 128;
  const bool is_timed = thread->written % timed_one_in == thread->timed_place;
  std::int64_t entered = 0;
  if (is_timed) [[unlikely]]
    entered = process.now();
  thread->is_in_call.store(true, std::memory_order_relaxed);
  CUstream stream = stream_of(row, slot, arguments);
  Record record = describe(*thread, row, slot, arguments, stream);
  if (is_timed) [[unlikely]] {
    // One in which the thread lost its CPU would count 128 times.
    const std::int64_t took = std::min<std::int64_t>(process.now() - entered, 5000);
    // What follows the driver's call, and the wrapper itself, take about a quarter as long.
    process.shared().cost_ns += static_cast<Word>(took) * timed_one_in * 5 / 4;
    thread->timed_place = (thread->timed_place + timed_one_in - 1) % timed_one_in;
  }

  const auto call = [&](bool needs_begin, bool needs_end) {
    record.begin =
        needs_begin ? process.now() : thread->last_call_end.load(std::memory_order_relaxed);
    const CUresult result = slot.forward(arguments);
    record.end = needs_end ? process.now() : record.begin;
    return result;
  };
  // Reading the clock twice is a third of what a launch's record costs.
  const auto call_sparingly = [&] {
    const bool needs_end = !is_launch(row.kind) || process.wants(Feature::samples);
    return call(needs_end || process.wants(Feature::times) || record.has(flag::borrowed_stack),
                needs_end);
  };
  CUresult result = CUDA_SUCCESS;
  if (process.is_holding.load(std::memory_order_relaxed)) [[unlikely]] {
    const HeldCall held(record, stream);
    result = call_sparingly();
  } else if (!is_work(row.kind) || !process.takes_samples()) [[unlikely]] {
    result = call_sparingly();
  } else {
    const SampledCall sampled(*thread, record, stream);
    result = call(true, true);
    sampled.finish(result == CUDA_SUCCESS);
  }

  bool is_news = true;
  if (is_query(row.kind)) {
    is_news = follow_poll(*thread, record, result);
  } else if (thread->poll.count != 0) [[unlikely]] {
    thread->poll = {};
  }
  if (is_launch(row.kind)) {
    thread->waiting_copy = 0;
  } else {
    join_with_earlier_wait(*thread, record);
  }
  if (is_news && result == CUDA_SUCCESS) [[likely]]
    thread->write(record);
  thread->last_call_end.store(record.end, std::memory_order_relaxed);
  thread->is_in_call.store(false, std::memory_order_relaxed);
  return result;
}

// Most calls are launches, and each gets a copy of the above with only the branches that it takes.
// A framework's work between two launches pushes this code out of the CPU's first caches, so every
// jump and every further page shows. Hence it is one straight piece.
template <Form form>
[[gnu::noinline, gnu::hot, gnu::flatten]] CUresult record_launch(const Slot& slot,
                                                                 const Arguments& arguments) {
  static constexpr Call row = *std::ranges::find(table, form, &Call::form);
  return record_as(row, slot, arguments);
}

[[gnu::noinline, gnu::hot]] CUresult record_other(const Slot& slot, const Arguments& arguments) {
  return record_as(table[slot.call], slot, arguments);
}

}  // namespace

CUresult record_call(const Slot& slot, const Arguments& arguments) {
  if (slot.form == Form::launch) [[likely]]
    return record_launch<Form::launch>(slot, arguments);
  if (slot.form == Form::launch_ex) return record_launch<Form::launch_ex>(slot, arguments);
  return record_other(slot, arguments);
}

}  // namespace launchbench::recorder
