// Launches the gate's kernel as a graph of one node.
//
// Once a process has launched kernels in two streams, the gaps between all its kernels are wider
// for good. A graph's launch does not count towards that.
#pragma once

#include <cuda.h>

#include <array>
#include <atomic>

#include "recorder/gates/stamp.hpp"

namespace launchbench::recorder {

CUDA_KERNEL_NODE_PARAMS one_thread_of(CUfunction function, void** arguments = nullptr);

class GateGraphs {
 public:
  // All at once, since making a graph may wait for the device.
  bool build(CUfunction gate);

  // `place` is that of `stamp` in its bracket. False if no graph is free, or the launch fails.
  bool launch(CUstream stream, std::size_t place, const Stamp& stamp, GateArguments arguments);

 private:
  // A graph's launches follow each other, whatever their streams. So one keeps to its stream until
  // its last launch has ended.
  struct Instance {
    CUgraphExec graph;
    std::atomic<bool> is_taken;
    std::atomic<Word> user;
    const Stamp* last_stamp;
    Word last_number;
  };

  Instance* take(Word user);

  CUfunction gate_;
  CUgraphNode node_;
  std::array<Instance, 48> instances_;  // for 16 streams at a time
};

}  // namespace launchbench::recorder
