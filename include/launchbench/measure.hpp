// Plain functions that measure on the current device, with a default meter.
// docs/machine.md defines the metrics.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "launchbench/operation.hpp"
#include "launchbench/readings.hpp"
#include "launchbench/resources.hpp"

namespace launchbench {

// One repetition of `pace`, `call`, `complete`, `device`, `as_graph`, the three `events` metrics,
// the counts, and the ratios to a plain launch. Notes say what else the operation does.
Readings measure_latency(const Operation& operation);

// One repetition of `call` and `complete` alone.
Readings measure_round_trip(const Operation& operation, cudaStream_t stream = Stream().get());

// One repetition of `returned` and `complete`, for that many calls in a row.
Readings measure_burst(const Operation& operation, int launches);

// `depth` from three trials, and the series `call`. Operations and streams are taken in turn.
Readings measure_depth(const std::vector<Operation>& operations, int streams = 1);
inline Readings measure_depth(const Operation& operation, int streams = 1) {
  return measure_depth(std::vector{operation}, streams);
}

// Merges repetitions, so that figures get an interval: ten, or --benchmark_repetitions. A Skip
// after the first ends them early, with a note.
Readings repeat(const std::function<Readings()>& repetition);

struct Plan {
  int samples = 500;
  int warm_up = 200;                                // at most; it ends after a tenth of the budget
  Duration budget = std::chrono::milliseconds(20);  // ends a repetition that has three samples
};

// One repetition of a timing of your own: `take` adds one sample of each metric.
Readings sample(const Plan& plan, const std::function<void(Readings&)>& take);

// Adds a sample of `call` and of `complete`.
void add_round_trip(Readings& readings, const RoundTrip& trip);

}  // namespace launchbench
