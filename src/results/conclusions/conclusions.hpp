// What a run shows, and what makes it doubtful. Each is drawn once, into the file, as
// {"code": ..., "figures": {...}}, and is put into words last. See docs/result.schema.json.
#pragma once

#include <string>
#include <vector>

#include "results/json.hpp"

namespace launchbench {

// Whether another process, a pause or a change of clocks touched this row of `measurements`.
inline bool is_disturbed(const Json& measurement) {
  return measurement.contains("disturbed") && !measurement["disturbed"].empty();
}

// From the file's `measurements`, as far as they have what each finding needs. A disturbed row
// gives none, except an operation's `limit`, which is then marked as close.
Json draw_findings(const Json& measurements);

// From the file's `context.launchbench` and `measurements`.
Json draw_warnings(const Json& header, const Json& measurements);
// Those that need no GPU, from the file's `cuda.environment`.
Json environment_warnings(const Json& environment);

// Empty for a `way_to_run`, which is a row of a table.
std::string word_finding(const Json& finding);
std::string word_warning(const Json& warning);
// A sentence for each ratio of a compare/ row.
std::vector<std::string> word_comparison(const Json& measurement);

}  // namespace launchbench
