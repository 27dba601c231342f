#include "recorder/gates/gate_graphs.hpp"

#include <algorithm>

#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {

CUDA_KERNEL_NODE_PARAMS one_thread_of(CUfunction function, void** arguments) {
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = function;
  node.gridDimX = node.gridDimY = node.gridDimZ = 1;
  node.blockDimX = node.blockDimY = node.blockDimZ = 1;
  node.kernelParams = arguments;
  return node;
}

bool GateGraphs::build(CUfunction gate) {
  gate_ = gate;
  GateArguments none{};
  auto addresses = none.addresses();
  const CUDA_KERNEL_NODE_PARAMS node = one_thread_of(gate_, addresses.data());
  CUgraph graph = nullptr;
  return driver.create_graph(&graph, 0) == CUDA_SUCCESS &&
         driver.add_kernel_node(&node_, graph, nullptr, 0, &node) == CUDA_SUCCESS &&
         std::ranges::all_of(instances_, [&](Instance& each) {
           return driver.instantiate(&each.graph, graph, 0) == CUDA_SUCCESS;
         });
}

GateGraphs::Instance* GateGraphs::take(Word user) {
  for (const bool only_its_own : {true, false}) {
    for (Instance& each : instances_) {
      if ((only_its_own && each.user != user) || each.is_taken.exchange(true)) continue;
      const bool has_ended =
          each.last_stamp == nullptr || each.last_stamp->number >= each.last_number;
      if (each.user == user || has_ended) return &each;
      each.is_taken = false;
    }
  }
  return nullptr;
}

bool GateGraphs::launch(CUstream stream, std::size_t place, const Stamp& stamp,
                        GateArguments arguments) {
  // A graph that is changed while it is queued starts later, so each place has its own.
  const Word thread = stream == CU_STREAM_PER_THREAD ? as_word(&own_variables) : 0;
  const Word user = mix(mix(as_word(stream), thread), place);
  Instance* instance = take(user);
  if (instance == nullptr) return false;
  auto addresses = arguments.addresses();
  const CUDA_KERNEL_NODE_PARAMS node = one_thread_of(gate_, addresses.data());
  const bool is_launched = driver.set_kernel_node(instance->graph, node_, &node) == CUDA_SUCCESS &&
                           driver.launch_graph(instance->graph, stream) == CUDA_SUCCESS;
  if (is_launched) {
    instance->user = user;
    instance->last_stamp = &stamp;
    instance->last_number = arguments.number;
  }
  instance->is_taken = false;
  return is_launched;
}

}  // namespace launchbench::recorder
