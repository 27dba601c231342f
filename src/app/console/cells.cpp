#include "app/console/cells.hpp"

#include <cctype>

#include "core/units.hpp"
#include "results/conclusions/conclusions.hpp"

namespace launchbench::console {

std::vector<Rows> grouped(const Rows& rows,
                          const std::function<bool(const Json&, const Json&)>& belong_together) {
  std::vector<Rows> groups;
  for (const Json* row : rows) {
    auto group = std::ranges::find_if(
        groups, [&](const Rows& each) { return belong_together(*each.front(), *row); });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(row);
  }
  return groups;
}

std::string text(const Json& value) { return value.is_string() ? value.get<std::string>() : "?"; }

std::string name_of(const Json& row) { return text(row.at("name")); }

Cells metric_names(const Json& row) {
  Cells names;
  if (!row.contains("metrics")) return names;
  for (const auto& item : row["metrics"].items()) names.push_back(item.key());
  return names;
}

std::string value_cell(const Json& row, const std::string& metric) {
  const Json& figure = row.at("metrics").at(metric);
  return std::string(is_disturbed(row) ? "!" : "") + (figure.contains("unstable") ? "~" : "") +
         (figure.contains("at_least") ? "at least " : "") +
         (figure.at("value").is_null() ? "-" : format_value(figure["value"], figure.at("unit")));
}

std::string named_values(const Json& row, const Cells& metrics) {
  std::string values;
  for (const std::string& metric : metrics) {
    values += (values.empty() ? "" : ", ") + metric + ": " + value_cell(row, metric);
  }
  return values;
}

std::string answer_cell(const Json& row) {
  const Json& verdict = row.at("verdict");
  std::string answer = text(verdict.at("observed"));
  const bool is_open = answer == "inconclusive";
  if (is_open || answer != verdict.value("promised", answer)) {
    for (char& letter : answer) {
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    if (!is_open) answer += " (BROKEN PROMISE)";
  }
  return (is_disturbed(row) ? "!" : "") + answer;
}

}  // namespace launchbench::console
