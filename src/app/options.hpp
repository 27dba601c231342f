#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "measure/config.hpp"

namespace launchbench {

struct Options {
  std::vector<std::string> command;
  std::string filter;
  std::string out;
  std::string time_unit = "ns";
  std::map<std::string, std::string> context;
  std::optional<int> device;
  Settings settings;
  bool repetitions_given = false;
  bool all_devices = false;
  bool list_tests = false;
  bool list_devices = false;
  bool quick = false;
  bool anonymize = false;
  bool json_to_stdout = false;
  bool interleave = true;
  bool aggregates_only = false;
  std::vector<std::string> notes;  // on flags that were given and can't apply
};

struct WatchOptions {
  std::vector<std::string> command;
  std::vector<std::string> program;  // the end of that
  std::optional<std::string> out;
  std::chrono::nanoseconds skip{0};
  std::optional<std::chrono::nanoseconds> length;
  std::optional<std::chrono::nanoseconds> every;
  bool anonymize = false;
};

// Both are empty after printing the help or the version, and throw UsageError.
std::optional<WatchOptions> parse_watch_options(const std::vector<std::string>& command);
std::optional<Options> parse_options(const std::vector<std::string>& command);

}  // namespace launchbench
