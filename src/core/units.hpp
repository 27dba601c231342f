// Figures as text. launchplot prints them alike: plotting/tests/data/formatting.json tests both.
#pragma once

#include <string>

#include "launchbench/readings.hpp"

namespace launchbench {

const char* to_string(Unit unit);

// With three significant digits, in the unit that suits it.
std::string format_value(double value, const std::string& unit);

}  // namespace launchbench
