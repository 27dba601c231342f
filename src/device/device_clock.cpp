#include "device/device_clock.hpp"

#include "device/nvtx.hpp"
#include "launchbench/spin.hpp"

namespace launchbench {

using namespace std::chrono_literals;

Duration measure_timer_step(cudaStream_t stream) {
  const PinnedArray<TimerSteps> steps;
  check(launch_timer_watch(stream, steps, 1ms), "reading the device's timer");
  check(cudaStreamSynchronize(stream), "reading the device's timer");
  return Duration(steps.get()->smallest);
}

Duration longest_interruption(std::chrono::nanoseconds watch) {
  const DeviceArray<TimerSteps> steps;
  check(launch_timer_watch(cudaStreamLegacy, steps, watch), "reading the device's timer");
  return Duration(steps.read().front().largest);
}

Duration measure_cycle() {
  const DeviceArray<float> ns_per_cycle;
  check(launch_cycle_count(cudaStreamLegacy, ns_per_cycle), "counting the GPU's cycles");
  return Duration(ns_per_cycle.read().front());
}

std::vector<Exchange> ClockProbe::exchange(cudaStream_t stream) {
  constexpr int count = 64;
  ClockMailbox& mailbox = *mailbox_.get();
  mailbox = {};
  std::vector<Exchange> exchanges;
  exchanges.reserve(count);
  check(launch_clock_server(stream, &mailbox, count, 200ms), "aligning the clocks");
  std::uint64_t reading = 0;
  for (int request = 1; request <= count; ++request) {
    const auto sent = Clock::now();
    store_shared(mailbox.request, request);
    // The reading is its own acknowledgement, which saves a second write over the bus.
    if (!spin_until(stream, [&] { return load_shared(mailbox.reading) != reading; })) break;
    const auto answered = Clock::now();
    reading = load_shared(mailbox.reading);
    exchanges.push_back({.sent = sent, .device_ns = reading, .answered = answered});
    // So the next one must differ. The varying pause also keeps the host from falling into step
    // with the device's polling, where every exchange would give the same loose bound.
    while (Clock::now() - answered < step_ + (request * 31ns)) {
    }
  }
  check(cudaStreamSynchronize(stream), "aligning the clocks");
  return exchanges;
}

std::optional<Anchor> ClockProbe::anchor(cudaStream_t stream) {
  const nvtx::Range range("align clocks");
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto exchanges = exchange(stream);
    if (exchanges.size() < least_exchanges) continue;
    if (const auto anchor = fit_anchor(exchanges, step_)) return anchor;
  }
  return std::nullopt;
}

}  // namespace launchbench
