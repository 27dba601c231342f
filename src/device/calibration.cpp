#include "device/calibration.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "core/statistics.hpp"
#include "device/device_clock.hpp"
#include "device/event_pair.hpp"
#include "device/kernels.hpp"
#include "device/own_or_borrowed.hpp"

namespace launchbench {
namespace {

template <class Take>
Duration median_of(int count, Take take) {
  std::vector<double> samples(static_cast<std::size_t>(count));
  for (double& sample : samples) sample = Duration(take()).count();
  return Duration(median(std::move(samples)));
}

bool launch_returns_before(std::chrono::nanoseconds limit, cudaStream_t stream) {
  const PinnedArray<GateFlags> flags;
  check(launch_gate(stream, flags, nullptr, limit), "launching the gate");
  store_shared(flags.get()->open, 1);
  check(cudaStreamSynchronize(stream), "running the gate");
  return flags.get()->state == GateFlags::passed;
}

}  // namespace

int Calibration::current_gpu() {
  int gpu = 0;
  LAUNCHBENCH_CHECK(cudaGetDevice(&gpu));
  return gpu;
}

bool Calibration::asynchronous() {
  using namespace std::chrono_literals;
  // One success is proof. A failure could be a host that lost its CPU, so it is tried again.
  return once("asynchronous", [&] {
    return launch_returns_before(20ms, OwnOrBorrowed(borrowed_)) ||
           launch_returns_before(200ms, OwnOrBorrowed(borrowed_));
  });
}

Duration Calibration::timer_step() {
  return once("timer step",
              [&] { return measure_timer_step(borrowed_.value_or(cudaStreamLegacy)); });
}

Duration time_clock_read() {
  return median_of(1001, [] {
    const auto before = Clock::now();
    return Clock::now() - before;
  });
}

Duration Calibration::clock_read() { return once("clock read", time_clock_read); }

Duration Calibration::event_pair() {
  return once("event pair", [&] {
    const OwnOrBorrowed stream(borrowed_);
    const EventPair pair;
    return median_of(201, [&] {
      LAUNCHBENCH_CHECK(cudaEventRecord(pair.before, stream));
      LAUNCHBENCH_CHECK(cudaEventRecord(pair.after, stream));
      return pair.elapsed();
    });
  });
}

std::optional<Calibration::Alignment> Calibration::alignment() {
  if (!asynchronous()) return std::nullopt;
  return once("alignment", [&]() -> std::optional<Alignment> {
    const OwnOrBorrowed stream(borrowed_);
    ClockProbe probe(timer_step());
    std::vector<Anchor> anchors;
    std::vector<double> uncertainties;
    for (int i = 0; i < 5; ++i) {
      // Far enough apart for their errors to change the rate by 0.1% at most.
      if (i > 0)
        std::this_thread::sleep_for(
            std::min<Duration>(500 * anchors.back().uncertainty, std::chrono::milliseconds(50)));
      const std::optional<Anchor> anchor = probe.anchor(stream);
      if (!anchor) return std::nullopt;
      anchors.push_back(*anchor);
      uncertainties.push_back(anchor->uncertainty.count());
    }
    const auto fit = fit_clocks(anchors.front(), anchors.back());
    if (!fit) return std::nullopt;
    return Alignment{.uncertainty = Duration(median(uncertainties)), .host_rate = fit->rate()};
  });
}

std::size_t Calibration::count() {
  const std::scoped_lock lock(mutex_);
  return learned_.size();
}

void Calibration::forget_since(std::size_t count, const std::type_info& kind) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = learned_.size(); i-- > count;) {
    if (facts_.at(learned_[i]).type() != kind) continue;
    facts_.erase(learned_[i]);
    learned_.erase(learned_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

}  // namespace launchbench
