// What is known of an operation's calls, from the recorder.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "launchbench/readings.hpp"
#include "recorder/format.hpp"

namespace launchbench {

// What one call asked of the driver, or several in a row.
struct CallCounts {
  int calls = 1;
  std::uint64_t signature = 0;  // equal for calls that queue the same work and wait alike
  int launches = 0;
  int operations = 0;  // kernels, copies and memsets
  int waits = 0;
  int allocations = 0;
  Duration blocked{};                         // in its waits
  std::vector<recorder::Record> obstacles{};  // to a capture: one for each stack
};

struct Behaviour {
  // Takes what follows the warm-up.
  void summarise(std::span<const CallCounts> calls);
  // For calls that repeat in no cycle, whose means depend on which of them were seen.
  void find_margins(std::span<const CallCounts> calls);

  [[nodiscard]] bool is_uneven() const { return cycle > 1 || is_irregular; }
  [[nodiscard]] bool is_odd(const CallCounts& counts) const {
    return counts.signature != usual_signature * static_cast<std::uint64_t>(counts.calls);
  }
  [[nodiscard]] bool waits_in_most_calls() const { return waiting_share >= 0.5; }
  [[nodiscard]] bool overflows() const { return operations >= queue_limit; }
  [[nodiscard]] bool queues_nothing() const { return is_recorded && launches + operations == 0; }

  bool is_recorded = false;
  // Rough, and zero until the operation has been studied. The first three are on an idle device.
  Duration call{};
  Duration longest_call{};
  Duration complete{};
  Duration pace{};

  int cycle = 1;              // calls, after which they repeat
  bool is_irregular = false;  // they differ, in no cycle that was seen
  bool has_gaps = false;      // calls were made between those that were looked at
  bool times_differ = false;  // on the device, although the calls look alike
  std::uint64_t usual_signature = 0;
  double odd_share = 0;  // of the calls: those that are unlike the commonest kind

  // Means for one call.
  double launches = 0;
  double operations = 0;
  double waits = 0;
  double allocations = 0;
  double waiting_share = 0;  // of the calls

  // How far chance may have moved those means.
  struct Margins {
    double launches = 0;
    double waits = 0;
    double allocations = 0;
  } margins{};

  int queue_limit = 1024;
  int other_streams = 0;
  bool has_producer = false;  // another thread or process works in step with its calls
  std::vector<recorder::Id> foreign_threads{};  // which use the GPU for something else
  std::vector<std::string> capture_obstacles{};

  // What a repetition has found out, so that later ones don't try again.
  struct Findings {
    std::optional<std::string> no_gated_events{};  // and why
    std::optional<std::string> no_device_time{};
    std::optional<bool> cache_matters{};
    std::optional<bool> has_graph_estimate{};
  } findings{};
};

}  // namespace launchbench
