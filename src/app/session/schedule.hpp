// The glue to Google Benchmark, which repeats and interleaves.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/catalogue/catalogue.hpp"
#include "app/options.hpp"
#include "app/session/result_log.hpp"
#include "results/json.hpp"

namespace launchbench {

// The time that stands for a repetition in Google Benchmark's row, and what it is.
struct RowTime {
  Duration time;
  std::string label;
};

// Runs one repetition of the measurement with that index. Empty if it gave nothing.
using Repeater = std::function<std::optional<RowTime>(std::size_t index)>;

// Runs the timings, interleaved, and then the experiments. Those keep their order, because some
// change the driver's state (its pools of memory and streams) in ways that others can see.
void run_schedule(const std::vector<Measurement>& measurements, const Options& options,
                  const Repeater& repeater, ResultLog& result_log);

// Google Benchmark's description of the host.
Json benchmark_context(const Options& options);

}  // namespace launchbench
