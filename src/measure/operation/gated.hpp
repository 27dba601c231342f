// The metrics that need a gate. If samples stay void, these note why and give no metric.
#pragma once

#include <optional>
#include <string>

#include "core/errors.hpp"
#include "core/neighbour_probe.hpp"
#include "launchbench/measure.hpp"
#include "measure/operation/subject.hpp"

namespace launchbench {

inline constexpr const char* shared_gpu_note =
    "Another process used the GPU during this measurement, and its turns are part of these times.";

struct DeviceSample {
  Duration time;
  Duration uncertainty;
  std::optional<std::string> note;
};

// The device's time for one of that many calls. Throws StayedVoid.
DeviceSample sample_device(const Subject& subject, RollingGate& gate, int calls);

// How far a time between two readings of the device's clock may be off, if its steps are coarse.
// Events read the same clock.
Duration step_error(Device& device);

// Whether another process takes a turn on the GPU while a gate is held for a few milliseconds.
bool gate_is_interrupted(const MeterState& meter);

// Looks for another process that takes turns on the GPU, between a measurement's repetitions.
class SharedGpuWatch {
 public:
  explicit SharedGpuWatch(MeterState& meter);

  void glance();
  // Takes a last and longer look, and adds shared_gpu_note if any look saw one.
  void finish(Readings& readings);

 private:
  MeterState& meter_;
  NeighbourProbe probe_;
  bool seen_ = false;
};

// One repetition of `device`.
Readings time_device(Subject& subject, const Plan& plan, int least);

// One repetition of `events_gated` and `events_net`.
Readings time_gated_events(Subject& subject, const Plan& plan, int least);

}  // namespace launchbench
