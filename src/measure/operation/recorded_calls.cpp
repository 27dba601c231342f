#include "measure/operation/recorded_calls.hpp"

#include <algorithm>
#include <limits>

#include "os/stall.hpp"
#include "recording/tally.hpp"

namespace launchbench {

RecordedCalls::RecordedCalls(Subject& subject) : subject_(subject) {}

RoundTrip RecordedCalls::call(int count) {
  pause();
  windows_.push_back({recording_.now(), 0, std::numeric_limits<std::int64_t>::max(), count});
  const RoundTrip trip = subject_.work.call(count);
  windows_.back().returned = recording_.now();
  return trip;
}

void RecordedCalls::pause() {
  if (!windows_.empty()) windows_.back().end = std::min(windows_.back().end, recording_.now());
}

void RecordedCalls::add(CallCounts& counts, const Record& record, bool is_callers) {
  if (is_launch(record.kind) && std::ranges::count(launching_threads, record.thread) == 0) {
    launching_threads.push_back(record.thread);
  }
  const bool waits = counts_as_a_wait(record, subject_.meter.stacks());
  chains.add(record);
  if (runs_work(record)) {
    subject_.streams.add(record.stream, record.kind, is_callers);
    ++work_on_gpus[record.gpu];
    // A sum, since threads may take their turns in any order.
    counts.signature += (record.subject + 2) * (record.subject + 2);
    counts.launches += is_launch(record.kind) ? 1 : 0;
    counts.operations += record.kind != Kind::graph ? 1 : 0;
    if (record.has(recorder::flag::waits)) waiting_copies.emplace_back(record.end - record.begin);
  }
  if (waits || record.has(recorder::flag::ends_a_wait)) {
    counts.blocked += Duration(record.end - std::clamp(blocked_until_, record.begin, record.end));
    blocked_until_ = record.end;
  }
  counts.waits += waits ? 1 : 0;
  counts.signature += waits ? 1 : 0;
  counts.allocations += allocates(record) ? 1 : 0;
  const bool breaks_a_capture =
      waits || (allocates(record) && !record.has(recorder::flag::stream_ordered));
  if (breaks_a_capture && record.stack != 0 &&
      std::ranges::count(counts.obstacles, record.stack, &Record::stack) == 0) {
    counts.obstacles.push_back(record);
  }
}

std::vector<CallCounts> RecordedCalls::take() {
  const std::vector<Record> records = recording_.take();
  const pid_t caller = ThreadId::of_this_thread().task;
  const auto is_callers = [&](const Record& record) {
    return recording_.log().thread(record.thread).tid == caller;
  };
  std::vector<recorder::Id>& foreign = subject_.behaviour.foreign_threads;
  for (const Record& record : records) {
    if (record.kind == Kind::begin_capture && !is_callers(record) &&
        std::ranges::count(foreign, record.thread) == 0) {
      foreign.push_back(record.thread);
    }
  }
  std::vector<CallCounts> calls;
  calls.reserve(windows_.size());
  for (const Window& window : windows_) calls.push_back({.calls = window.calls});
  for (const Record& record : records) {
    const auto after = std::ranges::upper_bound(windows_, record.begin, {}, &Window::begin);
    if (after == windows_.begin() || record.kind >= Kind::sample ||
        std::ranges::count(foreign, record.thread) > 0) {
      continue;
    }
    const bool is_own = is_callers(record);
    if (record.begin > (is_own ? after[-1].returned : after[-1].end)) continue;
    add(calls[static_cast<std::size_t>(after - windows_.begin() - 1)], record, is_own);
  }
  windows_.clear();
  return calls;
}

}  // namespace launchbench
