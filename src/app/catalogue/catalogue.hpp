// The registered measurements, and the choice among them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "launchbench/child.hpp"
#include "launchbench/registry.hpp"
#include "results/outcome.hpp"

namespace launchbench {

struct Measurement {
  std::string name;
  bool is_timing = false;
  std::function<Readings()> body;
  Provenance provenance{};
  // Repetitions end when they have taken this long, unless their number was given.
  std::optional<Duration> budget{};
  // Where these are set, group_children makes the body from them.
  std::function<std::vector<Child>()> children{};
  std::function<Readings(const std::vector<ChildResult>&)> conclude{};
};

// Whether this program is launchbench itself, and not a user's.
bool is_the_catalogue();

void add_measurement(Measurement measurement);
// Makes the program end with this usage error. Throwing it now could come before main.
void refuse_registration(std::string error);

// Every registered measurement's family, in the order in which they are shown.
std::vector<MeasurementFamily> registered_families();

// Lets those that are made of children start them together.
void group_children(std::vector<Measurement>& selected);

// Those that match, grouped by family. A filter is Google Benchmark's: a POSIX extended regular
// expression, negated by a leading '-'. Throws UsageError for a bad name or filter, or no match.
std::vector<Measurement> select_measurements(const std::string& filter, bool quick);

}  // namespace launchbench
