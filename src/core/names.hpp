// A measurement's name is `family/what[/axis:value]...`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "launchbench/sweep.hpp"

namespace launchbench {

// Throws UsageError unless it has that form.
void check_name(const std::string& name);

std::string_view family_of(std::string_view name);

// The axes whose values were given as texts, which may hold a slash or read as a number.
using TextAxes = std::map<std::string, std::string>;

// In the name's order. Any other value is a number where all of it reads as one.
std::vector<std::pair<std::string, SweepValue>> axes_of(std::string_view name,
                                                        const TextAxes& texts = {});

struct NamedPoint {
  std::string suffix;  // "/axis:value" for each axis
  SweepPoint point;
  TextAxes texts{};
};

// Every combination, the last axis changing fastest. Throws UsageError for axes that would not
// give each a name of its own, or that have more than 10,000.
std::vector<NamedPoint> points_of(const std::vector<SweepAxis>& axes);

}  // namespace launchbench
