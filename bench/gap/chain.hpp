// What the ways to run a chain of small kernels share.
#pragma once

#include <functional>

#include "shared/operations.hpp"

// The chain fits in the smallest queue that CUDA_SCALE_LAUNCH_QUEUES gives.
inline constexpr int gaps = 200;
// The first kernel follows the gate, not one of its own kind, so the count begins at the second.
inline constexpr int kernels_in_chain = gaps + 2;

// Where the two kernels that take a stamp put it. Kernels are numbered from 0.
struct Ends {
  lb::Stamp* first;
  lb::Stamp* last;

  [[nodiscard]] lb::Stamp* of(int kernel) const {
    if (kernel == 1) return first;
    return kernel == gaps + 1 ? last : nullptr;
  }
};

// Each gives an operation that runs one whole chain.
using MakeChain = std::function<lb::Operation(Ends)>;
lb::Operation plain_chain(Ends ends);
lb::Operation dependent_chain(Ends ends);
// Dependent launches whose kernels don't wait for each other.
lb::Operation unordered_chain(Ends ends);
lb::Operation dependent_graph(Ends ends);
lb::Operation behind_waits(Ends ends);
lb::Operation side_by_side(int width, Ends ends);
lb::Operation captured(const lb::Operation& chain);
// Instantiates the graph, and uploads it.
lb::Operation replay_of(cudaGraph_t graph, unsigned long long flags = 0);

// Adds a row with `gap` and `host_time`, and with the time that `make` takes as `set_up` if wanted.
enum class SetUp : bool { none, timed };
void add_chain(const char* name, SetUp set_up, MakeChain make);
