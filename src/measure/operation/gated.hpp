// The device's time, from the recorder's long gate.
#pragma once

#include <functional>
#include <vector>

#include "core/neighbour_probe.hpp"
#include "measure/operation/subject.hpp"

namespace launchbench {

// Holds the streams that `calls` launches in, lets them go, and waits for the stretches to end.
// Throws VoidSample if a gate timed out or work escaped.
std::vector<recorder::Stretch> hold(const Subject& subject, const std::function<void()>& calls);

struct DeviceSample {
  Duration time;
  Duration uncertainty;
  double chain;         // how many of its operations run one after another
  bool is_interrupted;  // by another process
};

// The device's time for one of that many calls. Throws StayedVoid.
DeviceSample sample_device(Subject& subject, int calls);

// How much sooner a kernel follows another in a graph than in the operation's stream.
Duration saving_in_a_graph(const Subject& subject);

// How far a time between two readings of the device's clock may be off, if its steps are coarse.
// Events read the same clock.
Duration step_error(const MeterState& meter);

void note_shared_gpu(Readings& readings);

// Looks for another process that takes turns on the GPU, between a measurement's repetitions.
class SharedGpuCheck {
 public:
  explicit SharedGpuCheck(MeterState& meter) : meter_(meter) {}

  void look();
  // Takes a last and longer look, and adds the note if any look saw one.
  void finish(Readings& readings);

 private:
  bool gate_is_interrupted();

  MeterState& meter_;
  NeighbourProbe probe_;
  bool seen_ = false;
};

}  // namespace launchbench
