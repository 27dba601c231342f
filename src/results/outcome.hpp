// What became of one measurement in a run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/names.hpp"
#include "launchbench/readings.hpp"

namespace launchbench {

enum class Status : std::uint8_t { ok, skipped, failed };

struct Provenance {
  bool own = false;  // a user's, and not the catalogue's
  std::optional<std::string> operation{};
  std::vector<std::string> headlines{};  // the metrics that `launchplot compare` judges by default
  TextAxes text_axes{};
};

struct Outcome {
  std::string name;
  Status status = Status::ok;
  std::string reason{};
  Readings readings{};
  Duration spent{};
  Provenance provenance{};
  bool is_void = false;                  // it failed by mischance, and is worth another try
  bool lacks_a_feature = false;          // it failed for want of something in the GPU or driver
  std::vector<std::string> disturbed{};  // "neighbour", "paused" or "clocks"
};

// The outcome of a body that returned: failed if it measured nothing or saw a promise broken.
// A verdict whose control gave the same answer becomes inconclusive.
Outcome judge(std::string name, Readings readings);

// A disturbed verdict shows nothing, and so can't break a promise either.
void mark_disturbed(Outcome& outcome, std::vector<std::string> causes);

const char* to_string(Status status);
const char* to_string(Answer answer);
const char* to_string(Side side);

}  // namespace launchbench
