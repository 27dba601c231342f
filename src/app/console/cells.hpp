// A measurement's figures and answer, as the cells of a table.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/console/layout.hpp"
#include "results/json.hpp"

namespace launchbench::console {

using Rows = std::vector<const Json*>;

// Each row joins the first group with whose first row it belongs together.
std::vector<Rows> grouped(const Rows& rows,
                          const std::function<bool(const Json&, const Json&)>& belong_together);

std::string text(const Json& value);
std::string name_of(const Json& row);
Cells metric_names(const Json& row);

// With ! in front if the row was disturbed, and ~ if the timing is unstable.
std::string value_cell(const Json& row, const std::string& metric);
// "metric: value, ..." for each of these.
std::string named_values(const Json& row, const Cells& metrics);
// In capitals if it is inconclusive, or breaks a promise.
std::string answer_cell(const Json& row);

}  // namespace launchbench::console
