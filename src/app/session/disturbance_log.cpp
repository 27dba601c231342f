#include "app/session/disturbance_log.hpp"

#include <algorithm>

namespace launchbench {
namespace {

// Counts and answers are the same at any speed.
bool depends_on_clocks(const Readings& readings) {
  return !readings.verdict && std::ranges::any_of(readings.metrics, [](const Metric& metric) {
    return metric.unit == Unit::ns || metric.unit == Unit::per_second || metric.unit == Unit::ratio;
  });
}

}  // namespace

DisturbanceLog::DisturbanceLog(Platform& platform, std::size_t measurements)
    : platform_(platform), kept_(measurements) {}

void DisturbanceLog::check_gpu() {
  const GpuCheck seen = platform_.check_gpu();
  checked_ = Clock::now();
  neighbour_is_there_ = seen.neighbour;
  const std::scoped_lock lock(mutex_);
  saw_a_neighbour_ = saw_a_neighbour_ || seen.neighbour;
  if (seen.clocks) clocks_.add(*seen.clocks);
}

void DisturbanceLog::before_repetition() {
  pauses_.was_paused();  // one between repetitions touched nothing
  // Usually the check that ended the last repetition serves for this one too.
  if (Clock::now() - checked_ > std::chrono::milliseconds(5)) check_gpu();
  current_ = {.neighbour = neighbour_is_there_,
              .first_reading = std::max<std::size_t>(clocks_.size(), 1) - 1,
              .last_reading = clocks_.size()};
}

Disturbances DisturbanceLog::after_repetition() {
  current_.paused = pauses_.was_paused();
  check_gpu();
  current_.neighbour = current_.neighbour || neighbour_is_there_;
  current_.neighbour_remains = neighbour_is_there_;
  return current_;
}

void DisturbanceLog::keep(std::size_t index, const Disturbances& disturbances, Status status) {
  const std::scoped_lock lock(mutex_);
  // A failure replaces the earlier repetitions, so what disturbed those does not excuse it.
  if (status == Status::failed) kept_.at(index).clear();
  if (status != Status::skipped) kept_.at(index).push_back(disturbances);
}

void DisturbanceLog::report(std::vector<Outcome>& outcomes, RunHeader& header) const {
  const std::scoped_lock lock(mutex_);
  header.contention.keep_worst(
      {.gpu_time_sliced = saw_a_neighbour_, .throttled_by = clocks_.throttled_by()});
  header.clocks = clocks_.summary();
  // Only now is it known which clocks were the usual ones.
  const std::vector<bool> moved = clocks_.moved();
  const auto had_moved = [&](std::size_t reading) {
    return reading < moved.size() && moved[reading];
  };
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    bool neighbour = false;
    bool paused = false;
    bool clocks = false;
    for (const Disturbances& each : kept_.at(index)) {
      neighbour = neighbour || each.neighbour;
      paused = paused || each.paused;
      clocks = clocks || had_moved(each.first_reading) || had_moved(each.last_reading);
    }
    std::vector<std::string> causes;
    if (neighbour) causes.emplace_back("neighbour");
    if (paused) causes.emplace_back("paused");
    if (clocks && depends_on_clocks(outcomes[index].readings)) causes.emplace_back("clocks");
    mark_disturbed(outcomes[index], std::move(causes));
  }
}

}  // namespace launchbench
