// The invented measurements of plotting/tests/data/causes.json, as rows of a result file.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "results/json.hpp"

namespace launchbench {

inline Json read_test_data(const std::string& name) {
  return Json::parse(std::ifstream(std::filesystem::path(FORMATTING_CASES).parent_path() / name));
}

inline Json invented_metric(const std::string& name, const Json& figure) {
  const double value = figure.is_array() ? figure[0] : figure;
  const char* unit = name == "slots" || name == "worst_error" ? "calls" : "ns";
  if (name.ends_with("_bytes")) unit = "bytes";
  if (name.ends_with("_ratio")) unit = "ratio";
  return {{"unit", unit},
          {"value", value},
          {"low", figure.is_array() ? figure[1].get<double>() : 0.99 * value},
          {"high", figure.is_array() ? figure[2].get<double>() : 1.01 * value},
          {"interval", "95%"},
          {"medians", std::vector(6, value)},
          {"p90", nullptr},
          {"p99", nullptr},
          {"max", value}};
}

// `edits` is one of that file's cases.
inline Json invented_rows(const Json& edits = Json::object()) {
  Json figures = read_test_data("causes.json").at("rows");
  figures.update(edits.value("set", Json::object()));
  const std::string law = edits.value("law", "yes");
  Json rows = Json::array();
  for (const auto& [name, metrics] : figures.items()) {
    Json row{{"name", name}, {"status", "ok"}};
    for (const auto& [key, figure] : metrics.items()) {
      row["metrics"][key] = invented_metric(key, figure);
    }
    if (name == "depth/law" && !law.empty()) {
      row["verdict"] = {{"question", "Does the law hold?"}, {"observed", law}};
    }
    for (const Json& each : edits.value("disturb", Json::array())) {
      if (each == name) row["disturbed"] = Json::array({"neighbour"});
    }
    rows.push_back(row);
  }
  return rows;
}

}  // namespace launchbench
