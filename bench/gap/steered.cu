// Chains that the device steers: the host makes one call, whatever their length.
#include <cooperative_groups.h>

#include "gap/chain.cuh"
#include "shared/graphs.hpp"

namespace {

// Does one kernel's work, and says whether another follows. The last leaves the count at 0.
__device__ bool take_a_turn(Ends ends, int* count) {
  const int kernel = *count;
  stamp_if_an_end(ends, kernel);
  *count = (kernel + 1) % kernels_in_chain;
  return kernel + 1 < kernels_in_chain;
}

// The operation keeps the count alive.
lb::Operation with_count(const std::function<lb::Operation(int* count)>& make) {
  lb::DeviceArray<int> count;
  lb::Operation chain = make(count);
  return [chain = std::move(chain), count = std::move(count)](cudaStream_t stream) {
    chain.submit(stream);
  };
}

__global__ void relaunching_kernel(Ends ends, int* count) {
  if (take_a_turn(ends, count)) {
    cudaGraphLaunch(cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch);
  }
}

lb::Operation launched_from_the_device(Ends ends) {
  return with_count([&](int* count) {
    const lb::Graph graph = empty_graph();
    add_kernel_node(graph, {}, relaunching_kernel, ends, count);
    return replay_of(graph, cudaGraphInstantiateFlagDeviceLaunch);
  });
}

__global__ void barrier_kernel(Ends ends) {
  const auto grid = cooperative_groups::this_grid();
  for (int kernel = 0; kernel < kernels_in_chain; ++kernel) {
    if (blockIdx.x == 0 && threadIdx.x == 0) stamp_if_an_end(ends, kernel);
    grid.sync();
  }
}

lb::Operation grid_barriers(Ends ends) {
  require_cooperative_launch();
  const auto blocks = static_cast<unsigned>(device_attribute(cudaDevAttrMultiProcessorCount));
  return [=](cudaStream_t stream) mutable {
    std::array<void*, 1> arguments{&ends};
    return cudaLaunchCooperativeKernel(reinterpret_cast<void*>(barrier_kernel), blocks, 32,
                                       arguments.data(), 0, stream);
  };
}

#if CUDART_VERSION >= 12040

__global__ void looping_kernel(Ends ends, int* count, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, take_a_turn(ends, count) ? 1 : 0);
}

__global__ void chosen_kernel(lb::Stamp* stamp) { stamp_if_asked(stamp); }

struct Conditional {
  cudaGraphNode_t node = nullptr;
  cudaGraphConditionalHandle condition = 0;
  cudaGraph_t body = nullptr;
};

// Its condition is true at the start of each replay.
Conditional add_conditional(cudaGraph_t graph, const Nodes& after,
                            cudaGraphConditionalNodeType type) {
  lb::detail::require_cuda(12040, "conditional nodes");
  Conditional added;
  LAUNCHBENCH_CHECK(
      cudaGraphConditionalHandleCreate(&added.condition, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = added.condition;
  parameters.conditional.type = type;
  parameters.conditional.size = 1;
#if CUDART_VERSION >= 13000
  LAUNCHBENCH_CHECK(
      cudaGraphAddNode(&added.node, graph, after.data(), nullptr, after.size(), &parameters));
#else
  LAUNCHBENCH_CHECK(cudaGraphAddNode(&added.node, graph, after.data(), after.size(), &parameters));
#endif
  added.body = parameters.conditional.phGraph_out[0];
  return added;
}

lb::Operation while_node(Ends ends) {
  return with_count([&](int* count) {
    const lb::Graph graph = empty_graph();
    const Conditional loop = add_conditional(graph, {}, cudaGraphCondTypeWhile);
    add_kernel_node(loop.body, {}, looping_kernel, ends, count, loop.condition);
    return replay_of(graph);
  });
}

lb::Operation if_nodes(Ends ends) {
  const lb::Graph graph = empty_graph();
  Nodes last;
  for (int i = 0; i < kernels_in_chain; ++i) {
    const Conditional choice = add_conditional(graph, last, cudaGraphCondTypeIf);
    add_kernel_node(choice.body, {}, chosen_kernel, ends.of(i));
    last = {choice.node};
  }
  return replay_of(graph);
}

#else

lb::Operation while_node(Ends /*ends*/) { throw lb::Skip("needs CUDA 12.4 for conditional nodes"); }
lb::Operation if_nodes(Ends ends) { return while_node(ends); }

#endif

}  // namespace

LAUNCHBENCH_REGISTER() {
  add_chain("gap/graph/while", SetUp::timed, while_node);
  add_chain("gap/graph/if", SetUp::timed, if_nodes);
  add_chain("gap/graph/device_launch", SetUp::timed, launched_from_the_device);
  add_chain("gap/grid_barrier", SetUp::none, grid_barriers);
}
