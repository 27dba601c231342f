#include "watch/calls/markers.hpp"

namespace launchbench::watch {

Marker Markers::Numbers::of(std::uint64_t handle) {
  if (const auto found = numbers_.find(handle); found != numbers_.end()) return found->second;
  const std::size_t index = given_ % handles_.size();
  if (given_++ >= handles_.size()) numbers_.erase(handles_[index]);
  handles_[index] = handle;
  return numbers_[handle] = static_cast<Marker>(first_ + index);
}

Marker Markers::stream_of(const Record& record) {
  if (record.stream == 0) return marker::all_work;  // The call is for the whole context.
  if (record.is_in_the_legacy_stream()) return marker::legacy_stream;
  const std::uint64_t thread = record.stream % 4 == recorder::per_thread_stream ? record.thread : 0;
  return streams_.of(record.stream ^ (thread << 40U));
}

// What has been reached when that stream has nothing left to do.
Marker Markers::all_of_stream(const Record& record) {
  const Marker stream = stream_of(record);
  return stream == marker::legacy_stream ? marker::blocking_streams : stream;
}

void Markers::queue(const Record& record, Effect effect, Call& call) {
  call.effect = effect;
  call.stream = stream_of(record);
  const bool is_legacy = call.stream == marker::legacy_stream;
  if (!is_legacy && !record.has(recorder::flag::blocking_stream)) return;
  call.after = is_legacy ? marker::blocking_streams : marker::legacy_stream;
  call.also = marker::blocking_streams;
}

void Markers::order(const Record& record, Call& call) {
  if (record.has(recorder::flag::captured)) return;
  const bool waits = record.has(recorder::flag::waits);
  if (is_work(record.kind)) {
    queue(record, Effect::work, call);
    if (waits) call.awaited = call.stream;
  } else if (record.kind == Kind::record_event) {
    call.effect = Effect::record;
    call.stream = events_.of(record.subject);
    call.after = all_of_stream(record);
  } else if (record.kind == Kind::await_event) {
    queue(record, Effect::await, call);
    call.after = events_.of(record.subject);
  } else if (waits && (record.kind == Kind::wait_for_event || record.kind == Kind::query_event)) {
    call.awaited = events_.of(record.subject);
  } else if (waits) {
    call.awaited = all_of_stream(record);
  }
}

}  // namespace launchbench::watch
