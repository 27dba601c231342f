#include "results/conclusions/causes.hpp"

#include <map>

#include "os/system.hpp"
#include "results/conclusions/conclusions.hpp"

namespace launchbench {
namespace {

const Json* trusted_row(const Json& measurements, std::string_view name) {
  for (const Json& each : measurements) {
    if (each.at("name").get_ref<const std::string&>() != name) continue;
    return each.contains("own") || is_disturbed(each) ? nullptr : &each;
  }
  return nullptr;
}

struct Estimate {
  double value;
  double low;
  double high;
};

Estimate estimate_of(const Json& metric) {
  return {metric.at("value"), metric.at("low"), metric.at("high")};
}

Json value_or_null(const Json& metrics, const char* key) {
  return metrics.contains(key) ? metrics[key].at("value") : Json();
}

// Empty if any was disturbed: the smallest count that raises the gap may be that one.
std::map<int, Estimate> gaps_by_other_launches(const Json& measurements) {
  const std::string prefix = "gap/graph/other_launches:";
  std::map<int, Estimate> gaps;
  for (const Json& each : measurements) {
    const std::string name = each.at("name");
    if (!name.starts_with(prefix) || each.contains("own")) continue;
    if (is_disturbed(each)) return {};
    const Json metrics = each.value("metrics", Json::object());
    const auto launches = parse_count(name.substr(prefix.size()));
    if (launches && metrics.contains("gap")) gaps[*launches] = estimate_of(metrics["gap"]);
  }
  return gaps;
}

}  // namespace

Json trusted_metrics(const Json& measurements, std::string_view name) {
  const Json* row = trusted_row(measurements, name);
  return row == nullptr ? Json::object() : row->value("metrics", Json::object());
}

Json depth_law_figures(const Json& measurements) {
  const Json* row = trusted_row(measurements, "depth/law");
  if (row == nullptr) return {};
  const Json metrics = row->value("metrics", Json::object());
  const std::string answer = row->value("verdict", Json::object()).value("observed", "");
  Json figures{{"holds", nullptr}};
  if (answer == "no") {
    figures["holds"] = false;
    figures["worst_error"] = value_or_null(metrics, "worst_error");
  } else if (answer == "yes") {
    figures["holds"] = true;
    for (const char* key :
         {"slots", "buffer_bytes", "launch_bytes", "crossover_bytes", "worst_error"}) {
      if (!metrics.contains(key)) return {};
      figures[key] = metrics[key].at("value");
    }
  } else {
    if (!answer.empty() || metrics.contains("buffer_bytes") || !metrics.contains("slots") ||
        metrics["slots"].contains("at_least")) {
      return {};
    }
    figures["slots"] = metrics["slots"].at("value");
  }
  return figures;
}

// The same rise is a larger share of a graph's gap, so that shows it best.
Json gap_levels_figures(const Json& measurements) {
  const Json fresh = trusted_metrics(measurements, "gap/graph/streams_used:1");
  const auto gaps = gaps_by_other_launches(measurements);
  if (gaps.empty() || !fresh.contains("gap")) return {};
  const Estimate fast = estimate_of(fresh["gap"]);
  Json figures{{"fast_ns", fast.value},
               {"slow_ns", nullptr},
               {"launches", nullptr},
               {"most_launches", gaps.rbegin()->first}};
  bool is_level = true;
  for (const auto& [launches, gap] : gaps) {
    if (gap.value > 1.1 * fast.value && gap.low > fast.high) {
      figures["launches"] = launches;
      figures["slow_ns"] = gap.value;
      return figures;
    }
    is_level = is_level && gap.high <= 1.1 * fast.value && gap.low >= 0.9 * fast.value;
  }
  return is_level ? figures : Json();
}

}  // namespace launchbench
