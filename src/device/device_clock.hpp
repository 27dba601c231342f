#pragma once

#include <chrono>

#include "core/clock_fit.hpp"
#include "device/kernels.hpp"
#include "launchbench/resources.hpp"

namespace launchbench {

// The smallest change of %globaltimer.
Duration measure_timer_step(cudaStream_t stream);

// The longest time for which a spinning kernel did not run: another context's time slice.
Duration longest_interruption(std::chrono::nanoseconds watch);

// The length of one of the GPU's cycles, at its present clock.
Duration measure_cycle();

// Aligns the clocks by a ping-pong through mapped memory. Needs asynchronous launches.
class ClockProbe {
 public:
  explicit ClockProbe(Duration timer_step) : step_(timer_step) {}

  // Empty if the clocks could not be aligned.
  std::optional<Anchor> anchor(cudaStream_t stream);

 private:
  std::vector<Exchange> exchange(cudaStream_t stream);

  Duration step_;
  PinnedArray<ClockMailbox> mailbox_;
};

}  // namespace launchbench
