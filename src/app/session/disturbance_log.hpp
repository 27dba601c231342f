// What disturbed each measurement of a run.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "app/platform.hpp"
#include "core/clock_log.hpp"
#include "os/pauses.hpp"
#include "results/outcome.hpp"

namespace launchbench {

// What was seen at the two ends of one repetition.
struct Disturbances {
  bool neighbour = false;
  bool paused = false;
  bool neighbour_remains = false;
  // The numbers of the clock readings that came last before it and first after it.
  std::size_t first_reading = 0;
  std::size_t last_reading = 0;
};

// It looks only between repetitions, so it takes no lock and no CPU while anything is timed.
// The shutdown timer's thread may call report() in the middle of a run.
class DisturbanceLog {
 public:
  DisturbanceLog(Platform& platform, std::size_t measurements);

  // Each throws if the GPU has become unusable.
  void before_repetition();
  Disturbances after_repetition();

  // For a repetition whose outcome stands.
  void keep(std::size_t index, const Disturbances& disturbances, Status status);
  // Marks the outcomes, which are in the order of the measurements, and fills in the header.
  void report(std::vector<Outcome>& outcomes, RunHeader& header) const;

 private:
  void check_gpu();

  Platform& platform_;
  PauseDetector pauses_;
  Disturbances current_;
  Clock::time_point checked_;
  bool neighbour_is_there_ = false;

  mutable std::mutex mutex_;  // guards what follows
  bool saw_a_neighbour_ = false;
  ClockLog clocks_;
  std::vector<std::vector<Disturbances>> kept_;
};

}  // namespace launchbench
