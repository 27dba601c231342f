#include "launchbench/gate.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/errors.hpp"
#include "device/kernels.hpp"
#include "device/nvtx.hpp"
#include "launchbench/resources.hpp"
#include "launchbench/spin.hpp"
#include "measure/config.hpp"
#include "measure/queue/blocked_host.hpp"

namespace launchbench {

using namespace std::chrono_literals;

bool launches_are_asynchronous() { return default_config().calibration->asynchronous(); }

struct Gate::State {
  PinnedArray<GateFlags> memory;
  GateFlags& flags = *memory.get();
  Event behind{cudaEventDisableTiming};
  cudaStream_t stream = nullptr;
  bool launched = false;
  bool recorded = false;
  std::atomic<bool> shut{false};
  std::uint64_t span = 0;
  std::shared_ptr<const Stop> stop = default_config().stop;
};

Gate::Gate() {
  if (!launches_are_asynchronous()) {
    throw Skip(
        "launches are not asynchronous here (CUDA_LAUNCH_BLOCKING, or a tool that serialises "
        "kernels), so no gate can hold a stream");
  }
  state_ = std::make_unique<State>();
}

Gate::~Gate() {
  open();
  // The kernel must not outlive its flags.
  if (state_->launched) cudaDeviceSynchronize();
}

void Gate::shut(cudaStream_t stream, int* done) {
  if (state_->launched) throw std::logic_error("a gate was shut again before it had finished");
  GateFlags& flags = state_->flags;
  store_shared(flags.open, 0);
  store_shared(flags.state, GateFlags::queued);
  check(launch_gate(stream, &flags, done, gate_limit), "launching the gate");
  state_->stream = stream;
  state_->launched = true;
  state_->recorded = false;
  if (!spin_until(stream, [&] { return load_shared(flags.state) != GateFlags::queued; })) {
    throw std::runtime_error("the gate's kernel did not run");
  }
  state_->span = nvtx::begin_span("gate shut");
  state_->shut = true;
}

void Gate::hold(cudaStream_t other) {
  if (!state_->recorded) LAUNCHBENCH_CHECK(cudaEventRecord(state_->behind, state_->stream));
  state_->recorded = true;
  LAUNCHBENCH_CHECK(cudaStreamWaitEvent(other, state_->behind, 0));
}

bool Gate::is_shut() const noexcept { return state_->shut; }

void Gate::open() noexcept {
  const bool was_shut = state_->shut.exchange(false);
  store_shared(state_->flags.open, 1);
  if (was_shut) nvtx::end_span(state_->span);
}

void Gate::finish() {
  if (!state_->launched) return;
  open();
  int& state = state_->flags.state;
  spin_until(state_->stream, [&] { return load_shared(state) > GateFlags::running; });
  state_->launched = false;
  state_->stop->check();
  if (load_shared(state) != GateFlags::passed) {
    throw VoidSample(
        "the gate timed out after 1 s, which voids the sample: a call waited for the device "
        "unexpectedly, or the host was held up");
  }
}

bool Gate::blocks(const std::function<void()>& call, Duration patience) {
  StallDetector detector(patience, *state_->stop, freeing_the_host([this] { open(); }));
  try {
    call();
  } catch (...) {
    open();
    throw;
  }
  const bool blocked = !is_shut();
  detector.finish();
  finish();
  return blocked;
}

bool blocks(cudaStream_t held, const std::function<void()>& call, int* done) {
  Gate gate;
  const auto run = [&] {
    call();
    check(cudaGetLastError(), "the operation");
  };
  Duration idle_cost{};
  {
    const nvtx::Range range("warm-up");
    const auto begin = Clock::now();
    run();
    idle_cost = Clock::now() - begin;
    check(cudaDeviceSynchronize(), "the operation");
  }
  gate.shut(held, done);
  // A call that is merely slow must not pass for one that waits for the device.
  const bool blocked = gate.blocks(run, std::clamp<Duration>(4 * idle_cost, 20ms, 500ms));
  const nvtx::Range range("drain");
  check(cudaDeviceSynchronize(), "the operation");
  return blocked;
}

}  // namespace launchbench
