// An operation on a meter, and what has been learnt of how it behaves.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "measure/meter.hpp"
#include "measure/operation/behaviour.hpp"
#include "measure/operation/streams.hpp"

namespace launchbench {

// A call would pass Subject::quota. What has been measured by then stands.
struct OutOfCalls {};

// For each kernel in a chain of empty ones.
struct EmptyChain {
  Duration saving;  // in a graph, against the operation's stream
  Duration in_a_graph;
};

struct Subject {
  Subject(MeterState& on, Workload& workload) : meter(on), work(workload) {}

  // Runs the set-up and empties the L2 cache, where asked to, and waits for both. Throws OutOfCalls
  // unless that many calls may follow.
  void prepare(int count = 1) const;
  // The first of those alone.
  void run_set_up() const;
  [[nodiscard]] bool needs_preparing() const {
    return work.has_set_up() || meter.settings().cold_l2;
  }
  // Prepares, and then times the calls and the wait for their work.
  [[nodiscard]] RoundTrip round_trip(int count = 1) const;
  // For the work of that many calls. A long wait can be stopped.
  void wait(int count = 1) const;
  // Makes calls until there have been that many in all.
  void call_until(std::int64_t total) const;

  // For a kernel that is timed beside the operation: where that has its own, if it has any.
  [[nodiscard]] WorkStream stream_for_kernels() const;

  // How many calls make one sample behind a gate: whole cycles, and enough to dwarf its error.
  [[nodiscard]] int batch() const;
  [[nodiscard]] std::int64_t calls_left() const { return quota - work.calls_made(); }

  MeterState& meter;
  Workload& work;
  Behaviour behaviour{};
  WorkStreams streams{meter.stream()};
  std::vector<CallCounts> history{};  // of consecutive calls, after the warm-up
  std::int64_t history_end = 0;       // how many calls had been made by then
  bool has_timed_odd_calls = false;   // in a loop
  int backlog_votes = 0;  // loops' blocks that were all queued before they began, less the others
  std::optional<EmptyChain> empty_chain{};
  std::int64_t quota = meter.settings().calls.value_or(std::numeric_limits<std::int64_t>::max());
};

// The meter's plain launch.
Subject plain_subject(MeterState& meter);

// The call's time and its time to complete: of one call, or their means over a cycle.
std::array<Duration, 2> time_a_cycle(const Subject& subject);

}  // namespace launchbench
