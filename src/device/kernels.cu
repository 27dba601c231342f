#include "device/kernels.hpp"
#include "launchbench/device_clock.cuh"

namespace launchbench {
namespace {

__global__ void baseline_kernel() {}

__global__ void gate_kernel(volatile GateFlags* flags, volatile int* done, std::uint64_t limit_ns) {
  flags->state = GateFlags::running;
  __threadfence_system();
  const bool opened = wait_for(&flags->open, 1, limit_ns);
  flags->state = opened ? GateFlags::passed : GateFlags::timed_out;
  if (done != nullptr) *done = 1;
}

__global__ void read_all_kernel(int4* zeros, std::size_t count) {
  const std::size_t index = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  // The store never happens. It keeps the compiler from dropping the load.
  if (index < count && __ldcg(zeros + index).x != 0) zeros[index].y = 1;
}

__global__ void clock_server_kernel(volatile ClockMailbox* mailbox, int count,
                                    std::uint64_t limit_ns) {
  const std::uint64_t begin = device_now();
  for (int request = 1; request <= count; ++request) {
    const std::uint64_t spent = device_now() - begin;
    if (spent >= limit_ns || !wait_for(&mailbox->request, request, limit_ns - spent)) return;
    mailbox->reading = device_now();
    __threadfence_system();
  }
}

__global__ void timer_watch_kernel(TimerSteps* steps, std::uint64_t length_ns) {
  const std::uint64_t begin = device_now();
  std::uint64_t smallest = length_ns;
  std::uint64_t largest = 0;
  for (std::uint64_t last = begin; last - begin < length_ns;) {
    const std::uint64_t now = device_now();
    const std::uint64_t step = now - last;
    if (step != 0 && step < smallest) smallest = step;
    largest = step > largest ? step : largest;
    last = now;
  }
  *steps = {smallest, largest};
}

// From tick to tick, so that the clock's step costs no accuracy.
__global__ void cycle_count_kernel(float* ns_per_cycle) {
  const std::uint64_t first = spin_from(device_now(), 1);
  const std::uint32_t cycle = detail::DeviceClocks::cycle();
  const std::uint64_t last = spin_from(first, 50'000);
  const std::uint32_t cycles = detail::DeviceClocks::cycle() - cycle;
  *ns_per_cycle = static_cast<float>(last - first) / static_cast<float>(cycles);
}

std::uint64_t count_ns(std::chrono::nanoseconds time) {
  return static_cast<std::uint64_t>(time.count());
}

}  // namespace

Operation plain_launch() {
  return [](cudaStream_t stream) { baseline_kernel<<<1, 1, 0, stream>>>(); };
}

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, baseline_kernel);
  return cudaGetLastError();
}

cudaError_t launch_read_all(cudaStream_t stream, void* zeros, std::size_t bytes) {
  constexpr unsigned threads = 256;
  const std::size_t count = bytes / sizeof(int4);
  const auto blocks = static_cast<unsigned>((count / threads) + 1);
  read_all_kernel<<<blocks, threads, 0, stream>>>(static_cast<int4*>(zeros), count);
  return cudaGetLastError();
}

cudaError_t launch_gate(cudaStream_t stream, GateFlags* flags, int* done,
                        std::chrono::nanoseconds limit) {
  gate_kernel<<<1, 1, 0, stream>>>(flags, done, count_ns(limit));
  return cudaGetLastError();
}

cudaError_t launch_clock_server(cudaStream_t stream, ClockMailbox* mailbox, int count,
                                std::chrono::nanoseconds limit) {
  clock_server_kernel<<<1, 1, 0, stream>>>(mailbox, count, count_ns(limit));
  return cudaGetLastError();
}

cudaError_t launch_cycle_count(cudaStream_t stream, float* ns_per_cycle) {
  cycle_count_kernel<<<1, 1, 0, stream>>>(ns_per_cycle);
  return cudaGetLastError();
}

cudaError_t launch_timer_watch(cudaStream_t stream, TimerSteps* steps,
                               std::chrono::nanoseconds length) {
  timer_watch_kernel<<<1, 1, 0, stream>>>(steps, count_ns(length));
  return cudaGetLastError();
}

}  // namespace launchbench
