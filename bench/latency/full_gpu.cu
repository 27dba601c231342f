// A small kernel that is launched while another one fills the GPU.
#include <cuda.h>

#include <atomic>
#include <launchbench/child.hpp>
#include <launchbench/driver.hpp>
#include <launchbench/spin.hpp>

#include "shared/kernels.cuh"

namespace {

// The large kernel's blocks take 20 µs each, and there are enough to fill the GPU 20 times over.
constexpr std::uint64_t block_ns = 20'000;
constexpr int waves = 20;
constexpr int threads = 256;  // it divides what a multiprocessor holds, on every GPU

struct Progress {
  int full;
  int nearly_over;
  int small_started;
};

__global__ void filling_kernel(volatile Progress* progress, unsigned wave) {
  if (threadIdx.x == 0) {
    if (blockIdx.x == wave) progress->full = 1;
    if (blockIdx.x == gridDim.x / 2) progress->nearly_over = 1;
    lb::spin_from(lb::device_now(), block_ns);
  }
  __syncthreads();
}

__global__ void small_kernel(volatile Progress* progress) { progress->small_started = 1; }

lb::Readings while_full(cudaStream_t large, cudaStream_t small) {
  require_asynchronous_launches();
  load(small_kernel);
  int in_each = 0;
  LAUNCHBENCH_CHECK(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&in_each, filling_kernel, threads, 0));
  const auto wave =
      static_cast<unsigned>(in_each * device_attribute(cudaDevAttrMultiProcessorCount));
  const lb::PinnedArray<Progress> memory;
  Progress& progress = *memory.get();
  const auto is_set = [](int& flag) { return std::atomic_ref(flag) != 0; };

  lb::Readings readings = lb::sample({.samples = 6, .warm_up = 1}, [&](lb::Readings& each) {
    progress = {};
    filling_kernel<<<waves * wave, threads, 0, large>>>(memory, wave);
    lb::spin_until(large, [&] { return is_set(progress.full); });
    const bool is_in_time = !is_set(progress.nearly_over);
    lb::Clock::time_point seen;
    const lb::RoundTrip trip =
        lb::time_round_trip([&] { small_kernel<<<1, threads, 0, small>>>(memory); },
                            [&] {
                              lb::spin_until(small, [&] { return is_set(progress.small_started); });
                              seen = lb::Clock::now();
                              return cudaStreamSynchronize(small);
                            });
    LAUNCHBENCH_CHECK(cudaStreamSynchronize(large));
    if (!is_in_time) return;
    lb::add_round_trip(each, trip);
    each.add("start_seen", lb::Side::both, seen - trip.called);
  });
  if (readings.metrics.empty()) throw lb::Skip("the host was too slow to find the GPU still full");
  return readings;
}

lb::Readings with_priority(bool high) {
  int least = 0;
  int greatest = 0;
  LAUNCHBENCH_CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  if (high && greatest == least) throw lb::Skip("needs a GPU with stream priorities");
  return while_full(lb::Stream().get(),
                    lb::Stream(cudaStreamNonBlocking, high ? greatest : 0).get());
}

#if CUDART_VERSION >= 12050

#define CALL_DRIVER(name, ...) lb::detail::call_driver<decltype(name)>(#name, 12050, __VA_ARGS__)

// Only a child calls this, and its end frees the context and the stream.
cudaStream_t stream_in_green_context(CUdevice device, CUdevResource multiprocessors) {
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  CUstream stream = nullptr;
  CALL_DRIVER(cuDevResourceGenerateDesc, &description, &multiprocessors, 1U);
  CALL_DRIVER(cuGreenCtxCreate, &context, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
  CALL_DRIVER(cuGreenCtxStreamCreate, &stream, context, CU_STREAM_NON_BLOCKING, 0);
  return stream;
}

// The small kernel gets the fewest multiprocessors that can be set aside, and the large the rest.
lb::Readings in_green_contexts() {
  CUdevice device = 0;
  CUdevResource all{};
  CUdevResource few{};
  CUdevResource rest{};
  unsigned groups = 1;
  CALL_DRIVER(cuCtxGetDevice, &device);
  CALL_DRIVER(cuDeviceGetDevResource, device, &all, CU_DEV_RESOURCE_TYPE_SM);
  CALL_DRIVER(cuDevSmResourceSplitByCount, &few, &groups, &all, &rest, 0U, 1U);
  if (groups == 0 || rest.sm.smCount == 0) throw lb::Skip("the GPU is too small to be divided");
  cudaStream_t large = stream_in_green_context(device, rest);
  cudaStream_t small = stream_in_green_context(device, few);
  return lb::repeat([&] { return while_full(large, small); });
}

#else

lb::Readings in_green_contexts() { throw lb::Skip("needs CUDA 12.5 for green contexts"); }

#endif

}  // namespace

LAUNCHBENCH_REGISTER() {
  lb::add_timing("latency/full_gpu/stream:normal", [] { return with_priority(false); });
  lb::add_timing("latency/full_gpu/stream:high_priority", [] { return with_priority(true); });
  // A green context takes hardware queues of its own, which the later depths must not see.
  lb::add_child_task("green contexts", in_green_contexts);
  lb::add_experiment("latency/full_gpu/stream:green_context", [] {
    lb::detail::require_cuda(12050, "green contexts");
    return lb::run_child({"green contexts"}).readings;
  });
}
