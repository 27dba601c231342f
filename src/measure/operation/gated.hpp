// The device's time, from the recorder's long gate.
#pragma once

#include <functional>
#include <vector>

#include "core/neighbour_probe.hpp"
#include "measure/operation/chains.hpp"
#include "measure/operation/subject.hpp"

namespace launchbench {

using recorder::GateForm;

// A kernel's first launch may wait for the device, and so must not come behind a gate.
void load_gates(const Subject& subject);

// Holds the streams that `calls` launches in, lets them go, and waits for the stretches to end.
// Throws VoidSample if a gate timed out or work escaped.
std::vector<recorder::Stretch> hold(const Subject& subject, const std::function<void()>& calls);

struct DeviceSample {
  Duration time;
  Duration uncertainty;
  Gaps gaps;
  bool is_interrupted;      // by another process
  Duration handover_error;  // the same in every sample of a process, unlike `uncertainty`
};

// The device's time for one of that many calls. Throws StayedVoid.
DeviceSample sample_device(Subject& subject, int calls);

// For the meter's own work, in one stream. Throws StayedVoid.
Duration time_behind_a_gate(const Subject& subject, cudaStream_t stream, GateForm form,
                            const std::function<void()>& calls);

// An empty kernel's, from its launch until the host knows of its end.
Duration plain_round_trip(MeterState& meter);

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
