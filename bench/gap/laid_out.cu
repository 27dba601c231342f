// Chains of kernels that the host lays out.
#include "gap/chain.cuh"
#include "shared/graphs.hpp"
#include "shared/stream_waits.hpp"

namespace {

__global__ void chained_kernel(lb::Stamp* stamp) { stamp_if_asked(stamp); }

// With the wait before their work, the kernels keep their order as in a plain stream.
template <bool Waits>
__global__ void dependent_kernel(lb::Stamp* stamp) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  if (Waits) asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  stamp_if_asked(stamp);
}

lb::Operation dependent_launches(void (*kernel)(lb::Stamp*), Ends ends) {
  require_compute_capability(9, kernel);
  return [=](cudaStream_t stream) {
    cudaLaunchAttribute dependent{};
    dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependent.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = one_thread(stream, &dependent);
    for (int i = 0; i < kernels_in_chain; ++i) {
      LAUNCHBENCH_CHECK(cudaLaunchKernelEx(&config, kernel, ends.of(i)));
    }
  };
}

}  // namespace

lb::Operation plain_chain(Ends ends) {
  return [=](cudaStream_t stream) {
    for (int i = 0; i < kernels_in_chain; ++i) chained_kernel<<<1, 1, 0, stream>>>(ends.of(i));
  };
}

lb::Operation dependent_chain(Ends ends) {
  return dependent_launches(dependent_kernel<true>, ends);
}

lb::Operation unordered_chain(Ends ends) {
  return dependent_launches(dependent_kernel<false>, ends);
}

lb::Operation dependent_graph(Ends ends) {
  lb::detail::require_cuda(12030, "dependent launch inside a graph");
  return captured(dependent_chain(ends));
}

// The value is there already, so this is what the waits themselves cost.
lb::Operation behind_waits(Ends ends) {
  return [=, value = lb::PinnedArray<int>(), wait = StreamWait()](cudaStream_t stream) {
    for (int i = 0; i < kernels_in_chain; ++i) {
      wait.until(stream, value, 0);
      chained_kernel<<<1, 1, 0, stream>>>(ends.of(i));
    }
  };
}

// Both of the kernels that take a stamp are joins.
lb::Operation side_by_side(int width, Ends ends) {
  const lb::Graph graph = empty_graph();
  const auto add = [&](int i, const Nodes& after) {
    return add_kernel_node(graph, after, chained_kernel, ends.of(i));
  };
  add_forks_and_joins({add(0, {})}, gaps + 1, width,
                      [&](int i, const Nodes& after) { return add(i + 1, after); });
  return replay_of(graph);
}
