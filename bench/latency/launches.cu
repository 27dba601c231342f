// The ways to launch an empty kernel, and the shapes and streams that a launch can have.
#include <cuda.h>

#include <launchbench/driver.hpp>

#include "shared/kernels.cuh"

namespace {

__global__ void launched_kernel() {}
__global__ void other_kernel() {}
// Raising a kernel's shared-memory limit lasts, so that sweep has a kernel of its own.
__global__ void shared_memory_kernel() {}

const void* entry() { return reinterpret_cast<const void*>(launched_kernel); }

lb::Operation chevrons() {
  return [](cudaStream_t stream) { launched_kernel<<<1, 1, 0, stream>>>(); };
}

lb::Operation runtime() {
  return [](cudaStream_t stream) { return cudaLaunchKernel(entry(), 1, 1, nullptr, 0, stream); };
}

lb::Operation runtime_ex() {
  return [](cudaStream_t stream) {
    const cudaLaunchConfig_t config = one_thread(stream);
    return cudaLaunchKernelEx(&config, launched_kernel);
  };
}

lb::Operation driver() {
  const auto launch =
      reinterpret_cast<decltype(&cuLaunchKernel)>(lb::driver_function("cuLaunchKernel"));
  cudaFunction_t function = nullptr;
  LAUNCHBENCH_CHECK(cudaGetFuncBySymbol(&function, entry()));
  return [=](cudaStream_t stream) {
    // The two APIs number their errors alike.
    return static_cast<cudaError_t>(
        launch(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  };
}

lb::Operation function_pointer() {
  return [kernels = std::array{launched_kernel, other_kernel},
          next = std::size_t{0}](cudaStream_t stream) mutable {
    kernels[next++ % kernels.size()]<<<1, 1, 0, stream>>>();
  };
}

lb::Operation cooperative() {
  require_cooperative_launch();
  return [](cudaStream_t stream) {
    return cudaLaunchCooperativeKernel(entry(), 1, 1, nullptr, 0, stream);
  };
}

lb::Operation cluster() {
  require_compute_capability(9, launched_kernel);
  if (device_attribute(cudaDevAttrClusterLaunch) == 0) throw lb::Skip("needs cluster launch");
  return [](cudaStream_t stream) {
    cudaLaunchAttribute size{};
    size.id = cudaLaunchAttributeClusterDimension;
    size.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = one_thread(stream, &size);
    config.gridDim = dim3(2);
    return cudaLaunchKernelEx(&config, launched_kernel);
  };
}

lb::Operation with_shared_memory(int bytes) {
  const int most = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (bytes > most) throw lb::Skip("a block has at most " + std::to_string(most) + " shared bytes");
  LAUNCHBENCH_CHECK(cudaFuncSetAttribute(shared_memory_kernel,
                                         cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  return [size = static_cast<std::size_t>(bytes)](cudaStream_t stream) {
    shared_memory_kernel<<<1, 1, size, stream>>>();
  };
}

lb::Stream high_priority_stream() {
  int least = 0;
  int greatest = 0;
  LAUNCHBENCH_CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  if (least == greatest) throw lb::Skip("needs stream priorities");
  return lb::Stream(cudaStreamNonBlocking, greatest);
}

template <class MakeOperation>
void add(const std::string& axis, MakeOperation make) {
  lb::add_timing("latency/kernel" + axis, [make] { return against_plain(make()); });
}

// These differ by a few percent, and so get longer.
void add_api(const char* api, lb::Operation (*make)()) {
  lb::add_timing("latency/kernel" + lb::axis("api", api), [make] {
    return against_plain(make(), {.budget = std::chrono::milliseconds(25)});
  });
}

template <class MakeStream>
void add_stream(const char* kind, MakeStream make) {
  lb::add_timing("latency/kernel" + lb::axis("stream", kind), [make] {
    const auto stream = make();
    return lb::detail::measure_against_plain([&, launch = chevrons()](cudaStream_t /*plain*/) {
      return launch.time_round_trip(stream);
    });
  });
}

}  // namespace

LAUNCHBENCH_REGISTER() {
  add_api("chevrons", chevrons);
  add_api("cudaLaunchKernel", runtime);
  add_api("cudaLaunchKernelEx", runtime_ex);
  add_api("cuLaunchKernel", driver);
  add_api("function_pointer", function_pointer);
  add_api("cooperative", cooperative);
  add_api("cluster", cluster);

  for (const unsigned blocks : {1U, 128U, 4096U, 131'072U, 1'048'576U}) {
    add(lb::axis("blocks", blocks),
        [=] { return [=](cudaStream_t stream) { launched_kernel<<<blocks, 1, 0, stream>>>(); }; });
  }
  for (const int bytes : {1024, 16'384, 49'152, 98'304, 204'800}) {
    add(lb::axis("shared_bytes", bytes), [=] { return with_shared_memory(bytes); });
  }

  add_stream("legacy", [] { return cudaStreamLegacy; });
  add_stream("per_thread", [] { return cudaStreamPerThread; });
  add_stream("blocking", [] { return lb::Stream(cudaStreamDefault); });
  add_stream("non_blocking", [] { return lb::Stream(cudaStreamNonBlocking); });
  add_stream("high_priority", high_priority_stream);
}
