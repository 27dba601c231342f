// What to try, and what each change would gain.
#pragma once

#include "results/json.hpp"
#include "watch/output/diagnosis.hpp"

namespace launchbench::watch {

inline constexpr double least_worthwhile_speedup = 1.02;

// Adds `remedies` and the graph's gains to an entry that has its tables.
void add_remedies(const Diagnosis& diagnosis, Sites& sites, Json& entry);

}  // namespace launchbench::watch
