#include "measure/stamps.hpp"

#include <algorithm>
#include <stdexcept>

#include "device/device_clock.hpp"
#include "device/nvtx.hpp"
#include "launchbench/device_clock.cuh"
#include "launchbench/gate.hpp"
#include "measure/meter.hpp"
#include "measure/sampling.hpp"

namespace launchbench {
namespace {

std::vector<Stamp> read_exactly(const Stamps& stamps, std::size_t count) {
  auto written = stamps.read();
  if (written.size() != count) throw std::logic_error("the wrong number of stamps was taken");
  return written;
}

std::size_t at_least_one(std::size_t capacity) {
  if (capacity == 0) throw std::invalid_argument("Stamps needs room for at least one stamp");
  return capacity;
}

}  // namespace

SpinLength spin_length(std::uint64_t ns) {
  if (ns == 0 || !is_coarse(default_config().calibration->timer_step())) return {.ns = ns};
  return {.ns = ns, .ns_per_cycle = static_cast<float>(measure_cycle().count())};
}

Stamps::Stamps(std::size_t capacity) : capacity_(at_least_one(capacity)), slots_(capacity) {}

void Stamps::wipe() const noexcept {
  // An operation may rewind while its stream is being captured.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  wiped_ = cudaMemset(slots_, 0, capacity_ * sizeof(Stamp));
  if (wiped_ == cudaSuccess) wiped_ = cudaStreamSynchronize(cudaStreamLegacy);
  cudaThreadExchangeStreamCaptureMode(&mode);
  dirty_ = false;
}

void Stamps::rewind() noexcept {
  if (dirty_) wipe();
  used_ = 0;
}

std::vector<Stamp> Stamps::read() const {
  check(wiped_, "wiping the earlier stamps");
  if (used_ > capacity_) throw std::length_error("more stamps were taken than there is room for");
  auto stamps = slots_.read();
  stamps.resize(used_);
  if (std::ranges::any_of(stamps, [](const Stamp& stamp) { return stamp.begin == 0; })) {
    throw std::runtime_error("a kernel did not write its stamp");
  }
  return stamps;
}

Readings readings_of_stamps(std::span<const RoundTrip> trips, std::span<const Stamp> stamps,
                            const std::optional<ClockFit>& fit, Duration timer_step) {
  Readings readings;
  const double aligned = fit ? fit->uncertainty().count() : 0;
  for (std::size_t i = 0; i < trips.size(); ++i) {
    const auto [begin, end] = stamps[i];
    if (fit) {
      readings.add("start", Side::both, fit->since(trips[i].called, begin)).uncertainty = aligned;
    }
    readings.add("run", Side::device, device_elapsed(begin, end)).uncertainty = timer_step.count();
    if (fit) {
      readings.add("notice", Side::both, -fit->since(trips[i].completed, end)).uncertainty =
          aligned;
    }
  }
  if (!fit) {
    readings.notes.emplace_back(
        "The GPU's clock could not be aligned with the host's, so `start` and `notice` are missing "
        "from some or all repetitions.");
  }
  return readings;
}

Readings measure_stamps(const Operation& operation, Stamps& stamps) {
  if (!launches_are_asynchronous()) {
    Readings readings;
    readings.notes.emplace_back("No device stamps: aligning clocks needs asynchronous launches.");
    return readings;
  }
  const nvtx::Range range("stamps");
  const MeterState meter;
  cudaStream_t stream = meter.stream();
  const Duration step = meter.timer_step();
  ClockProbe probe(step);
  std::vector<RoundTrip> trips;
  const std::optional<Anchor> before = probe.anchor(stream);
  run_plan(meter.config(), {.samples = 300, .warm_up = 100, .budget = std::chrono::milliseconds(6)},
           [&](bool keep) {
             if (keep && trips.empty()) stamps.rewind();
             const RoundTrip trip = operation.time_round_trip(stream);
             if (keep) trips.push_back(trip);
           });
  const std::optional<ClockFit> fit = fit_clocks(before, probe.anchor(stream));
  return readings_of_stamps(trips, read_exactly(stamps, trips.size()), fit, step);
}

Readings measure_gap(const Operation& chain, const Stamps& stamps, int gaps) {
  if (gaps < 1) throw std::invalid_argument("a chain needs at least one gap");
  const MeterState meter;
  cudaStream_t stream = meter.stream();
  const Duration step = meter.timer_step();
  Gate gate;
  chain.submit(stream);  // loads and uploads, which would stall behind the gate
  check(cudaStreamSynchronize(stream), "the operation");
  return sample({.samples = 3, .warm_up = 1}, [&](Readings& readings) {
    stamps.wipe();  // a replayed graph writes its stamps without a rewind
    gate.shut(stream);
    if (gate.blocks([&] { chain.submit(stream); })) {
      throw Skip("the chain of kernels does not fit in the queue, so it can't be queued ahead");
    }
    const auto ends = read_exactly(stamps, 2);
    readings.add("gap", Side::device, device_elapsed(ends[0].begin, ends[1].begin) / gaps)
        .uncertainty = step.count() / gaps;
  });
}

Readings trace_burst(const Operation& operation, Stamps& stamps, int launches) {
  if (launches < 1) throw std::invalid_argument("a burst needs at least one launch");
  if (!launches_are_asynchronous()) throw Skip("aligning clocks needs asynchronous launches");
  const MeterState meter;
  cudaStream_t stream = meter.stream();
  const Duration step = meter.timer_step();
  ClockProbe probe(step);
  std::vector<Duration> returned(static_cast<std::size_t>(launches));
  {
    const nvtx::Range range("warm-up");
    operation.submit(stream, 64);
    check(cudaStreamSynchronize(stream), "the operation");
  }
  stamps.rewind();
  const std::optional<Anchor> before = probe.anchor(stream);
  const auto begin = Clock::now();
  for (Duration& time : returned) {
    operation.submit(stream);
    time = Clock::now() - begin;
  }
  {
    const nvtx::Range range("drain");
    check(cudaStreamSynchronize(stream), "the operation");
  }
  const Duration complete = Clock::now() - begin;
  const std::optional<ClockFit> fit = fit_clocks(before, probe.anchor(stream));
  if (!fit) throw Skip("the GPU's clock could not be aligned with the host's");

  Readings readings;
  readings.add("returned", Side::both, returned.back());
  readings.add("complete", Side::both, complete);
  for (const Stamp& stamp : read_exactly(stamps, returned.size())) {
    readings.series["completed"].push_back(fit->since(begin, stamp.end));
  }
  readings.series["returned"] = std::move(returned);
  return readings;
}

}  // namespace launchbench
