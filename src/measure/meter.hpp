#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "device/kernels.hpp"
#include "device/own_or_borrowed.hpp"
#include "launchbench/meter.hpp"
#include "measure/config.hpp"
#include "measure/operation/streams.hpp"
#include "measure/operation/workload.hpp"
#include "recording/recording.hpp"
#include "recording/stacks.hpp"

namespace launchbench {

// All that a measurement needs: its stream, its settings, a way to be stopped, and the calibration.
// The public Meter and the free functions each wrap one. It makes each resource when it is first
// needed, so that a plain round trip costs one stream and leaves the driver unwrapped.
class Meter::State {
 public:
  // On the current GPU.
  explicit State(MeterConfig config = default_config(),
                 std::optional<cudaStream_t> borrowed = std::nullopt);
  ~State();
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] const MeterConfig& config() const { return config_; }
  [[nodiscard]] const Settings& settings() const { return config_.settings; }
  [[nodiscard]] const Stop& stop() const { return *config_.stop; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] bool has_gates() const { return config_.calibration->asynchronous(); }
  [[nodiscard]] Duration timer_step() const { return config_.calibration->timer_step(); }
  [[nodiscard]] BoundOperation bind(const Operation& operation) const {
    return {operation, stream()};
  }
  // Eight kernels in a second stream widen the gaps between a process's kernels for good. So the
  // meter's own can join the operation's, or if that has none, the program's earlier ones.
  void join(const WorkStreams& streams);
  // Ask again after each call of the operation, which may destroy its stream.
  [[nodiscard]] cudaStream_t own_stream();
  // The plain empty launch, in own_stream().
  Workload& plain() {
    plain_.use_stream(own_stream());
    return plain_;
  }
  std::mt19937_64& random() { return random_; }

  // It gets records only while Feature::calls is wanted.
  Recording& recording();
  Stacks& stacks();

  // What a stretch with no work reads: the median of the last ones, of which this is the latest.
  Duration empty_stretch(recorder::GateForm form, Duration latest);
  // Runs a kernel that pushes everything else out of the L2 cache, and waits for it.
  void empty_l2();

 private:
  struct Recorded {
    Recording recording;
    Stacks stacks{recording.log()};
    Wanted undisturbed{recorder::Feature::no_samples};  // in case the process is being watched
  };

  MeterConfig config_;
  OwnOrBorrowed stream_;
  std::optional<WorkStreams> joined_;
  bool is_usual_stream_busy_ = false;
  BoundOperation plain_{plain_launch(), stream_};
  std::mt19937_64 random_{config_.settings.seed.value_or(std::random_device()())};
  std::unique_ptr<Recorded> recorded_;
  std::map<recorder::GateForm, std::vector<double>> empty_stretches_;
  void* l2_filler_ = nullptr;
  std::size_t l2_filler_bytes_ = 0;
};

using MeterState = Meter::State;

inline constexpr std::int64_t least_calls = 4;
// Ranks can't agree by their clocks on how many calls fit in a budget, and a collective would hang.
inline constexpr std::int64_t calls_among_ranks = 200;

// What Settings::calls is to be. Throws std::invalid_argument for too few.
std::optional<std::int64_t> calls_for_this_process(std::optional<std::int64_t> given);

}  // namespace launchbench
