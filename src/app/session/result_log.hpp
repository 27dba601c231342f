#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "app/catalogue/catalogue.hpp"
#include "results/json.hpp"
#include "results/outcome.hpp"

namespace launchbench {

// What has been measured so far. The shutdown timer's thread may read it in the middle of a run.
class ResultLog {
 public:
  struct Snapshot {
    std::vector<Outcome> outcomes;
    std::vector<Json> rows;  // Google Benchmark's
    std::optional<std::string> stopped_by;
  };

  // With `keeps_budgets`, the user left the number of repetitions open, so a timing may have fewer.
  ResultLog(const std::vector<Measurement>& measurements, bool keeps_budgets);

  // False once the measurement has failed, been skipped, spent its budget or become precise enough,
  // or the run has been stopped.
  [[nodiscard]] bool wants(std::size_t index) const;
  [[nodiscard]] std::uint32_t repetitions_of(std::size_t index) const;
  // Returns whether its readings were kept.
  bool add_repetition(std::size_t index, Outcome repetition, Duration spent);
  void add_row(std::size_t index, Json row);
  void stop(const std::string& cause);
  [[nodiscard]] bool stopped() const;

  [[nodiscard]] Snapshot snapshot() const;

 private:
  struct Entry {
    Outcome outcome;
    std::optional<Duration> budget;
    bool may_stop_early = false;
    int repetitions = 0;
    bool has_ended = false;
    std::vector<Json> rows{};
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::optional<std::string> stopped_by_;
};

}  // namespace launchbench
