// An entry's tables of lines, functions, pauses, waits and stacks.
#pragma once

#include "results/json.hpp"
#include "watch/output/diagnosis.hpp"

namespace launchbench::watch {

// In a longer table, the last row is the sum of the rest.
inline constexpr std::size_t most_rows = 500;
inline constexpr std::size_t most_stacks = 2000;

// The sites at which anything happened, with their frames named.
std::vector<SiteId> used_sites(const Totals& totals, Sites& sites);

Json describe(const Location& location);
// An object that `describe` made, as FILE:LINE without the folders.
std::string brief(const Json& place);
// The same, followed by its origin in brackets.
std::string brief_with_origin(const Json& place);

// Each is sorted, with the most important first.
Json lines_of(const Totals& totals, Sites& sites);
Json functions_of(const Totals& totals, Sites& sites);
Json pauses_of(const Totals& totals, Sites& sites);
Json wait_sites_of(const Diagnosis& diagnosis, Sites& sites);
Json graph_blockers_of(const Totals& totals, Sites& sites);
// Adds `frames` and `stacks`.
void add_stacks(const Totals& totals, Sites& sites, Json& entry);

}  // namespace launchbench::watch
