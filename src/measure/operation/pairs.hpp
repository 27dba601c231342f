// Two things timed in pairs. The host's speed drifts by more than most differences that matter, so
// only times that were taken side by side are divided by each other.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "measure/operation/subject.hpp"

namespace launchbench {

struct PairedMetric {
  const char* name;
  Side side;
};

struct Contender {
  std::function<std::array<Duration, 2>()> take;  // a sample of each metric, of at most two
  Duration cost;                                  // roughly, of one take
};

struct Paired {
  Readings a;
  Readings b;
  Readings ratios;  // NAME_ratio: B over A, a sample for each round
};

// One repetition. The number of rounds is fixed beforehand, from the budget and the costs.
Paired time_in_pairs(const MeterConfig& config, std::mt19937_64& random,
                     std::span<const PairedMetric> metrics,
                     const std::array<Contender, 2>& contenders, Duration budget);

// One repetition of `call_ratio` and `complete_ratio`, against the plain empty launch.
Readings ratios_to_plain(const Subject& subject, Duration budget);

// One repetition of the single calls' times and ratios, for two operations whose calls are even.
Paired single_calls_in_pairs(Subject& a, Subject& b, Duration budget);

}  // namespace launchbench
