// Measuring with a stream, a budget or a way to stop of your own. docs/library.md has an example.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "launchbench/operation.hpp"
#include "launchbench/readings.hpp"

namespace launchbench {

struct MeterOptions {
  std::optional<cudaStream_t> stream{};  // borrowed; by default the meter makes its own
  std::optional<Duration> budget{};      // for one result; by default it suits the operation
  bool cold_l2 = false;                  // empties the L2 cache before each sample, untimed
  // Asked between samples, on the measuring thread. If it says yes, the meter throws Stopped.
  std::function<bool()> should_stop{};
  // Calls each operation exactly this often, at least 4 times, whatever the budget. Among several
  // ranks it is 200 by default, so that all make the same calls.
  std::optional<std::int64_t> calls{};
};

// Measures on the GPU that is current when it is made, from one thread at a time.
//
// It calls an operation many times, often while a kernel of its own holds the streams that the
// operation uses. It waits for no work in other streams.
class Meter {
 public:
  explicit Meter(MeterOptions options = {});
  ~Meter();
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  // The metrics of measure_latency, repeated so that they have intervals.
  Readings measure(const Operation& operation);
  // `pace_ratio`, `call_ratio`, `complete_ratio` and `device_ratio`: B's time over A's, in turns.
  Readings compare(const Operation& a, const Operation& b);

  class State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace launchbench
