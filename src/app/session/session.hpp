// One run on one GPU: from opening it to the results.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "app/options.hpp"
#include "app/platform.hpp"
#include "app/session/disturbance_log.hpp"
#include "app/session/result_log.hpp"
#include "app/session/schedule.hpp"
#include "os/output_file.hpp"
#include "os/signals.hpp"

namespace launchbench {

struct Interruption {
  std::shared_ptr<Stop> stop;
  SignalHandlers& handlers;
};

class Session {
 public:
  // `rank` is the file's description of it, or null; a null `shares_gpu` in it is settled by
  // whether another process is seen on the GPU. `output` may be null too.
  Session(const Options& options, const std::vector<Measurement>& measurements, Platform& platform,
          Interruption signals, Gpu gpu, Json rank, OutputFile* output);

  // Returns the exit status.
  int run();

 private:
  struct Repetition {
    Outcome outcome;
    Duration spent{};
    Disturbances disturbances{};
  };

  void survey();
  void check_contention();
  bool contention_is_due();
  // Calls it, unless the GPU can't be used. If it throws, the run stops.
  void look_at_gpu(const std::function<void()>& look);
  // These two throw Stopped.
  Repetition take(std::size_t index);
  Repetition take_undisturbed(std::size_t index);
  std::optional<RowTime> repeat(std::size_t index);
  Outcome run_body(std::size_t index);
  void note_signal();
  // Marks what was disturbed in `results` too.
  [[nodiscard]] Json document(ResultLog::Snapshot& results) const;
  // Prints and saves, once, from whichever of the main thread and the shutdown timer comes first.
  int publish();

  const Options& options_;
  const std::vector<Measurement>& measurements_;
  Platform& platform_;
  Interruption signals_;
  MeterConfig config_;
  Json rank_;
  OutputFile* output_;
  ResultLog result_log_;
  DisturbanceLog disturbance_log_;
  Duration spent_on_retakes_{};
  Clock::time_point begin_ = Clock::now();
  Clock::time_point contention_checked_;
  Clock::time_point cpu_checked_ = begin_;
  Duration without_a_cpu_{};
  std::size_t steps_done_ = 0;
  std::size_t steps_ = 0;

  std::mutex mutex_;  // guards what follows against the shutdown timer
  Json context_;
  bool surveyed_ = false;
  RunHeader header_;
  std::optional<int> status_;
};

}  // namespace launchbench
