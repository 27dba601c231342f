// The life of a graph of empty kernels.
#include "shared/graphs.hpp"
#include "shared/kernels.cuh"

namespace {

constexpr lb::Duration budget = std::chrono::milliseconds(4);

// The parameter gives an update something to change.
__global__ void node_kernel(int /*version*/) {}

lb::Operation node(int version) {
  return [version](cudaStream_t stream) { node_kernel<<<1, 1, 0, stream>>>(version); };
}

lb::Readings build(int nodes, cudaStream_t stream) {
  const lb::Operation original = node(0);
  const lb::Graph changed(stream, [&] { node(1).submit(stream, nodes); });
  return lb::sample({.samples = 20, .warm_up = 2, .budget = budget}, [&](lb::Readings& readings) {
    const auto begin = lb::Clock::now();
    const lb::Graph graph(stream, [&] { original.submit(stream, nodes); });
    const auto captured = lb::Clock::now();
    const lb::GraphExec executable(graph);
    const auto instantiated = lb::Clock::now();
    const auto wait = [&] { return cudaStreamSynchronize(stream); };
    const auto upload =
        lb::time_round_trip([&] { return cudaGraphUpload(executable, stream); }, wait);
    const auto first =
        lb::time_round_trip([&] { return cudaGraphLaunch(executable, stream); }, wait);
    cudaGraphExecUpdateResultInfo result{};
    const auto update = lb::time_round_trip(
        [&] { return cudaGraphExecUpdate(executable, changed, &result); }, [] {});

    readings.add("capture", lb::Side::host, captured - begin);
    readings.add("instantiate", lb::Side::host, instantiated - captured);
    readings.add("upload", lb::Side::both, upload.completed - upload.called);
    readings.add("first_call", lb::Side::host, first.returned - first.called);
    readings.add("first_complete", lb::Side::both, first.completed - first.called);
    readings.add("update", lb::Side::host, update.returned - update.called);
  });
}

lb::Readings replays(const lb::Operation& replay, cudaStream_t stream) {
  // A large graph's first replays are slow, and the budget's own warm-up has room for only one.
  for (int i = 0; i < 8; ++i) (void)replay.time_round_trip(stream);
  return round_trips({.budget = budget}, replay, stream);
}

lb::Readings chain(int nodes) {
  const lb::Stream stream;
  const lb::Operation launch = node(0);
  lb::Readings readings = build(nodes, stream);
  readings.merge(replays(graph_launch(launch, nodes), stream));
  return readings.merge(
      lb::sample({.samples = nodes < 1000 ? 100 : 1, .warm_up = 20, .budget = budget},
                 [&](lb::Readings& each) {
                   const lb::RoundTrip trip = launch.time_round_trip(stream, nodes);
                   each.add("stream_complete", lb::Side::both, trip.completed - trip.called);
                 }));
}

// Gives the node that was added last.
cudaGraphNode_t add_nodes(cudaGraph_t graph, int nodes, int width) {
  cudaGraphNode_t last = nullptr;
  add_forks_and_joins({}, nodes, width, [&](int /*number*/, const Nodes& after) {
    return last = add_kernel_node(graph, after, node_kernel, 0);
  });
  return last;
}

lb::Readings side_by_side(int nodes, int width) {
  const lb::Graph graph = empty_graph();
  add_nodes(graph, nodes, width);
  const auto begin = lb::Clock::now();
  const lb::GraphExec executable(graph);
  lb::Readings readings;
  readings.add("instantiate", lb::Side::host, lb::Clock::now() - begin);
  return readings.merge(
      replays([&](cudaStream_t stream) { return cudaGraphLaunch(executable, stream); },
              lb::Stream().get()));
}

// A replay follows each update, as it would in a program.
lb::Readings update_one_node(int nodes) {
  const lb::Stream stream;
  const lb::Graph graph = empty_graph();
  cudaGraphNode_t last = add_nodes(graph, nodes, 0);
  const lb::GraphExec executable(graph);
  int version = 0;
  void* argument = &version;
  const cudaKernelNodeParams parameters = one_thread_node(node_kernel, &argument);
  return lb::sample({.budget = budget}, [&](lb::Readings& readings) {
    ++version;
    const lb::RoundTrip update = lb::time_round_trip(
        [&] { return cudaGraphExecKernelNodeSetParams(executable, last, &parameters); }, [] {});
    readings.add("update", lb::Side::host, update.returned - update.called);
    lb::add_round_trip(readings,
                       lb::time_round_trip([&] { return cudaGraphLaunch(executable, stream); },
                                           [&] { return cudaStreamSynchronize(stream); }));
  });
}

}  // namespace

LAUNCHBENCH_REGISTER() {
  lb::describe_family(
      {.name = "graph",
       .title = "Graphs",
       .description = "What it takes to build, replay and update a graph of empty kernels.",
       .position = 60});
  for (const int nodes : {1, 2, 5, 10, 100, 1000}) {
    lb::add_timing("graph/chain" + lb::axis("nodes", nodes), [=] { return chain(nodes); });
  }
  for (const int nodes : {10, 100}) {
    lb::add_timing("graph/wide" + lb::axis("nodes", nodes),
                   [=] { return side_by_side(nodes, nodes); });
    lb::add_timing("graph/fork_join" + lb::axis("nodes", nodes),
                   [=] { return side_by_side(nodes, 4); });
  }
  lb::add_timing("graph/update_node/nodes:100", [] { return update_one_node(100); });
}
