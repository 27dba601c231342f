// The library's own kernels, behind host functions. Each returns its launch's status.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "launchbench/operation.hpp"

namespace launchbench {

inline constexpr std::chrono::nanoseconds gate_limit =
    std::chrono::seconds(1);  // a watchdog's is 2 s

// The structs lie in mapped host memory. What each side writes has a cache line of its own.

struct GateFlags {
  static constexpr int queued = 0, running = 1, passed = 2, timed_out = 3;
  alignas(64) int open;
  alignas(64) int state;
};

struct ClockMailbox {
  alignas(64) int request;
  alignas(64) std::uint64_t reading;
};

struct TimerSteps {
  std::uint64_t smallest;
  std::uint64_t largest;
};

template <class T>
T load_shared(T& word) {
  return std::atomic_ref(word).load(std::memory_order_acquire);
}

template <class T>
void store_shared(T& word, T value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

// An empty kernel of one thread, with `<<<>>>`.
Operation plain_launch();

cudaError_t load_kernels();
// Reads, because writes would leave lines that the next kernel had to write back.
cudaError_t launch_read_all(cudaStream_t stream, void* zeros, std::size_t bytes);
cudaError_t launch_gate(cudaStream_t stream, GateFlags* flags, int* done,
                        std::chrono::nanoseconds limit);
// Answers requests 1 to `count` with a reading of the device's clock, within the limit in all.
cudaError_t launch_clock_server(cudaStream_t stream, ClockMailbox* mailbox, int count,
                                std::chrono::nanoseconds limit);
cudaError_t launch_cycle_count(cudaStream_t stream, float* ns_per_cycle);
// Reads the device's clock without pause, and keeps the extremes of its changes.
cudaError_t launch_timer_watch(cudaStream_t stream, TimerSteps* steps,
                               std::chrono::nanoseconds length);

}  // namespace launchbench
