// What a meter is made from.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/stop.hpp"
#include "device/calibration.hpp"

namespace launchbench {

// The options that reach measurements. A parent hands them on to its children.
struct Settings {
  int device = 0;
  int repetitions = 10;
  bool brief = false;
  bool sample_ranges = false;
  bool cold_l2 = false;
  bool allow_fault = false;
  bool exclusive_gpu = false;
  bool under_run = false;               // run() is the program, and so answers as a child
  std::optional<std::uint32_t> seed{};  // of the order of paired blocks
  std::optional<std::int64_t> calls{};  // of each operation, in place of the budget
  std::optional<Duration> budget{};     // for a result that the meter repeats by itself
};

struct MeterConfig {
  Settings settings{};
  std::shared_ptr<Stop> stop = std::make_shared<Stop>();
  std::shared_ptr<Calibration> calibration = std::make_shared<Calibration>();
  // The threads that might prepare an operation's input. By default, all of this process's.
  std::function<std::vector<int>()> other_threads{};
  // Whether to throw WorkIsElsewhere if the first call uses another GPU alone.
  bool may_change_gpu = false;
  // Whether the meter's own launches may move to the stream that has the program's kernels.
  bool may_change_stream = false;
  // Is told the stream for the meter's own launches, before it has made any.
  std::function<void(cudaStream_t)> after_first_call{};
  // Is told how long a result will take in all, once that is known.
  std::function<void(Duration)> on_plan{};
};

// The public free functions take no meter, so they make one from this. Each thread has its own.
const MeterConfig& default_config();

// Replaces this thread's default for as long as it lives.
class DefaultConfigScope {
 public:
  explicit DefaultConfigScope(MeterConfig config);
  ~DefaultConfigScope();
  DefaultConfigScope(const DefaultConfigScope&) = delete;
  DefaultConfigScope& operator=(const DefaultConfigScope&) = delete;

 private:
  MeterConfig earlier_;
};

}  // namespace launchbench
