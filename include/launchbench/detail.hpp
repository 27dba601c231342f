// What the catalogue shares with the library. Nothing here is promised to stay.
#pragma once

#include <ctime>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "launchbench/operation.hpp"
#include "launchbench/readings.hpp"

namespace launchbench::detail {

// Says that this program is launchbench's own catalogue, so that findings about the machine may be
// drawn from its rows. The headlines are pairs of a measurement and a metric.
void declare_catalogue(std::vector<std::pair<std::string, std::string>> headlines);

// The driver is wrapped when a program starts, unless it defines this to be true. The catalogue
// does, so that it times the driver alone.
bool leaves_the_driver_unwrapped();

// Measures once for each GPU in a run, and gives the same readings afterwards.
Readings measure_once(const std::string& key, const std::function<Readings()>& measure);

struct PairPlan {
  Duration budget = std::chrono::milliseconds(4);
  std::optional<Duration>
      cost{};  // of one trip; unless it is given, some trips are made to find it
  std::function<void(cudaStream_t)> warm_up{};  // called first, with the plain launch's stream
};

// One repetition of `call` and `complete`, and of their ratios to those of the plain empty launch.
// `trip` times one launch and one wait. It is given the stream that the plain launch uses.
Readings measure_against_plain(const std::function<RoundTrip(cudaStream_t)>& trip,
                               const PairPlan& plan = {});

// The single calls' metrics of the public function, in about that time, for an operation that only
// launches in its stream. The driver is not wrapped. The warm-up is once in a run for each key.
Readings measure_latency(const std::string& key, const Operation& operation, Duration budget);

// The smallest change of the current GPU's clock.
Duration timer_step();

Duration cpu_time(clockid_t clock);

}  // namespace launchbench::detail
