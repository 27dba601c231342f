// The findings that explain a figure, from rows that differ in one thing each. Each gives its
// figures, or null. To pool several runs, launchplot's results/causes.py repeats the rules for the
// law and the gap, and plotting/tests/data/causes.json tests both.
#pragma once

#include <string>
#include <string_view>

#include "results/json.hpp"

namespace launchbench {

// The metrics of that row of the catalogue. None if it is missing, disturbed or a user's.
Json trusted_metrics(const Json& measurements, std::string_view name);

Json depth_law_figures(const Json& measurements);
Json pause_cost_figures(const Json& measurements);
Json gap_levels_figures(const Json& measurements);

std::string word_depth_law(const Json& figures);
std::string word_pause_cost(const Json& figures);
std::string word_gap_levels(const Json& figures);

}  // namespace launchbench
