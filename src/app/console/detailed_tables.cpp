#include <fmt/format.h>

#include <algorithm>

#include "app/console/matrix.hpp"
#include "app/console/tables.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "results/conclusions/conclusions.hpp"

namespace launchbench::console {
namespace {

std::string field(const Json& metric, const char* key) {
  return metric.at(key).is_null() ? "-" : format_value(metric[key], metric.at("unit"));
}

std::string interval_cell(const Json& metric) {
  return field(metric, "low") + " to " + field(metric, "high");
}

// One measurement: a row for each metric, with its tails.
std::string detail_table(const Json& measurement) {
  const Json& metrics = measurement.at("metrics");
  const bool is_range = metrics.front().at("interval") == "range";
  std::vector<Cells> rows{{measurement.at("name"), metrics.contains("pace") ? "value" : "median",
                           is_range ? "range" : "95% interval", "p90", "p99", "max"}};
  for (const auto& [name, metric] : metrics.items()) {
    rows.push_back({"  " + name, value_cell(measurement, name), interval_cell(metric),
                    field(metric, "p90"), field(metric, "p99"), field(metric, "max")});
  }
  return "\n" + table(rows);
}

// Where the question is which is faster, the ratios come first: they are free of the host's drift.
Cells overview_columns(const Json& measurement) {
  const Json& metrics = measurement.at("metrics");
  Cells columns = metric_names(measurement);
  const auto keep_only = [&](Cells wanted) {
    std::erase_if(wanted, [&](const std::string& name) { return !metrics.contains(name); });
    return wanted;
  };
  if (metrics.contains("baseline_call")) {
    return keep_only({"pace_ratio", "call_ratio", "device_ratio", "complete_ratio"});
  }
  if (measurement.contains("operation") && metrics.contains("call")) {
    return keep_only({"pace", "call", "device", "as_graph", "complete", "launches", "waits"});
  }
  if (metrics.contains("start")) {
    std::erase_if(columns, [](const std::string& name) { return name.ends_with("_ratio"); });
  }
  std::ranges::stable_partition(columns,
                                [](const std::string& name) { return name.ends_with("_ratio"); });
  return columns;
}

// Measurements with the same metrics: a row for each, with intervals where there is room.
std::string overview_table(const Rows& group) {
  const Cells columns = overview_columns(*group.front());
  const auto has_room = [&](const std::string& name) {
    const bool is_main = name == "gap" && !group.front()->contains("own");
    return is_main || columns.size() <= 2 || (columns.size() <= 4 && name.ends_with("_ratio"));
  };
  std::vector<Cells> rows{{std::string(family_of(text(group.front()->at("name"))))}};
  for (const std::string& name : columns) {
    rows.front().push_back(name);
    const auto is_range = [&](const Json* each) {
      return each->at("metrics").at(name).at("interval") == "range";
    };
    const auto ranges = static_cast<std::size_t>(std::ranges::count_if(group, is_range));
    const char* mixed = ranges == 0 ? "95% interval" : "interval or range";
    if (has_room(name)) rows.front().emplace_back(ranges == group.size() ? "range" : mixed);
  }
  for (const Json* measurement : group) {
    Cells& row = rows.emplace_back(Cells{measurement->at("name")});
    for (const std::string& name : columns) {
      const Json& metric = measurement->at("metrics").at(name);
      row.push_back(value_cell(*measurement, name));
      if (has_room(name)) row.push_back(interval_cell(metric));
    }
  }
  return "\n" + table(rows);
}

std::string question_list(const Rows& group) {
  std::string lines = fmt::format("\n{:<14}question\n", "answer");
  for (const Json* measurement : group) {
    const Json& verdict = measurement->at("verdict");
    std::string remarks;
    if (verdict.contains("promised")) remarks += ", promised: " + text(verdict["promised"]);
    if (measurement->contains("metrics")) {
      remarks += ", " + named_values(*measurement, metric_names(*measurement));
    }
    const std::string answer =
        (is_disturbed(*measurement) ? "!" : "") + text(verdict.at("observed"));
    lines += fmt::format("{:<14}{}\n{:<16}{}{}\n", answer, text(verdict.at("question")), "",
                         name_of(*measurement), remarks);
  }
  return lines;
}

// A question that the catalogue asks for many sizes is shown once, above a matrix.
std::string verdict_table(Rows group) {
  constexpr std::size_t most_questions = 16;
  std::string lines;
  for (const Matrix& matrix : matrices_among(group)) {
    const Rows rows = matrix.rows();
    if (rows.size() <= most_questions || rows.front()->contains("own")) continue;
    const std::string question = text(rows.front()->at("verdict").at("question"));
    lines +=
        "\n" + wrapped("The question, for the first cell: " + question) + matrix_table(matrix, "");
    for (const Json* row : rows) std::erase(group, row);
  }
  return group.empty() ? lines : lines + question_list(group);
}

bool belong_together(const Json& one, const Json& other) {
  if (family_of(text(one.at("name"))) != family_of(text(other.at("name")))) return false;
  if (one.contains("verdict") || other.contains("verdict")) {
    return one.contains("verdict") && other.contains("verdict");
  }
  // A user's operation has a table to itself, unless it is part of a sweep.
  const auto stands_alone = [](const Json& each) {
    return each.contains("operation") && !each.contains("axes") && each["metrics"].contains("call");
  };
  return !stands_alone(one) && !stands_alone(other) && metric_names(one) == metric_names(other);
}

}  // namespace

std::string detailed_tables(const Rows& rows) {
  std::string lines;
  for (const Rows& group : grouped(rows, belong_together)) {
    if (group.front()->contains("verdict")) {
      lines += verdict_table(group);
    } else if (group.size() == 1 && group.front()->at("metrics").size() > 1) {
      lines += detail_table(*group.front());
    } else {
      lines += overview_table(group);
    }
  }
  return lines;
}

}  // namespace launchbench::console
