#include "measure/operation/device_time.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"
#include "measure/operation/as_graph.hpp"
#include "measure/operation/gated.hpp"
#include "measure/sampling.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// A single call's time on the device, as the mean over a cycle.
Duration time_single_calls(Subject& subject, bool is_cold) {
  Duration sum{};
  for (int i = 0; i < subject.behaviour.cycle; ++i) {
    if (is_cold) subject.meter.empty_l2();
    sum += sample_device(subject, 1).time;
  }
  return sum / subject.behaviour.cycle;
}

}  // namespace

Readings time_device(Subject& subject, const Plan& plan, int least) {
  Behaviour::Findings& findings = subject.behaviour.findings;
  if (findings.no_device_time) return {};
  const nvtx::Range range("long gate");
  std::vector<double> uncertainties;
  try {
    Readings readings = sample(
        subject.meter.config(), plan,
        [&](Readings& each) {
          const DeviceSample taken = sample_device(subject, subject.batch());
          each.add("device", Side::device, taken.time);
          add_as_graph(each, subject, taken);
          uncertainties.push_back((taken.uncertainty + taken.handover_error).count());
          if (taken.is_interrupted) note_shared_gpu(each);
        },
        least);
    readings.metrics.front().uncertainty = median(uncertainties);
    return readings;
  } catch (const StayedVoid& cause) {
    findings.no_device_time = cause.what();
    return {};
  }
}

Readings time_cold(Subject& subject, Duration device, Duration budget) {
  const Behaviour& behaviour = subject.behaviour;
  std::optional<bool>& matters = subject.behaviour.findings.cache_matters;
  // A set-up would fill the cache again.
  if (matters == false || subject.needs_preparing() || behaviour.queues_nothing()) return {};
  const nvtx::Range range("cold cache");
  const double fitting = budget / (2 * behaviour.cycle * (behaviour.complete + 100us));
  // Filling the whole cache from memory takes well under a millisecond.
  if (fitting < 1 && device > 10ms) return {};
  std::vector<double> costs;
  std::vector<Duration> times(
      static_cast<std::size_t>(std::clamp(fitting, 1.0, matters ? 3.0 : 7.0)));
  try {
    for (Duration& cold : times) {
      cold = time_single_calls(subject, true);
      costs.push_back((cold - time_single_calls(subject, false)).count());
    }
  } catch (const StayedVoid&) {
    matters = false;
  } catch (const CudaError& error) {
    if (error.status() != cudaErrorMemoryAllocation && error.status() != cudaErrorNotSupported)
      throw;
    cudaGetLastError();
    matters = false;
  }
  if (!matters) matters = median(costs) > 0.1 * device.count();
  Readings readings;
  for (const Duration cold : times) {
    if (*matters) readings.add("device_cold", Side::device, cold);
  }
  return readings;
}

}  // namespace launchbench
