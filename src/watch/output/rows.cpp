// The ordinary rows of watched programs, which `launchplot compare` reads as it does any others.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "watch/analysis.hpp"

namespace launchbench::watch {
namespace {

// Each block of steps is a repetition. A last block that is not full would count for too much.
Readings readings_of_steps(const Json& entry) {
  Readings readings;
  const Json& blocks = entry.at("step_blocks");
  const Json& device = entry.at("device_ns");
  for (const Json& block : blocks) {
    if (block.at("steps") != blocks.front().at("steps")) continue;
    const auto mean_of = [&](const char* key) {
      return Duration(block.at(key).get<double>() / block.at("steps").get<double>());
    };
    Readings repetition;
    repetition.add("pace", Side::both, mean_of("time_ns")).is_mean = true;
    if (!device.is_null()) {
      Metric& metric = repetition.add("device", Side::device, mean_of("device_ns"));
      metric.is_mean = true;
      metric.uncertainty = device.get<double>() - entry.at("device_low_ns").get<double>();
    }
    readings.merge(repetition);
  }
  return readings;
}

Outcome row_of(const Json& entry) {
  const bool has_loop = !entry.at("steps").is_null();
  Outcome row{.name = entry.at("row"),
              .spent = Duration(entry.at("watched_ns").get<double>()),
              .provenance = {.own = true}};
  if (has_loop) {
    row.readings = readings_of_steps(entry);
    row.provenance.headlines = {"pace", "device"};
  } else {
    row.readings.add("span", Side::both, Duration(entry.at("span_ns").get<double>()));
  }
  for (const std::string count : {"launches", "waits", "allocations"}) {
    row.readings.add(count, Side::host, entry.at(has_loop ? "step_" + count : count), Unit::ratio);
  }
  return row;
}

}  // namespace

// The program's name is no part of it, so that two versions of a script can be compared.
void number_rows(std::span<Json> entries) {
  std::map<std::string, int> uses;
  for (Json& entry : entries) {
    std::string name = entry.at("steps").is_null() ? "watch/run" : "watch/step";
    if (!entry.at("rank").is_null()) name += "/rank:" + entry.at("rank").dump();
    const bool has_other_gpus = std::ranges::any_of(entries, [&](const Json& other) {
      return other.at("pid") == entry.at("pid") && other.at("gpu") != entry.at("gpu");
    });
    if (has_other_gpus) name += "/gpu:" + entry.at("gpu").dump();
    const int use = ++uses[name];
    entry["row"] = use == 1 ? name : fmt::format("{}/process:{}", name, use);
  }
}

std::vector<Outcome> rows(std::span<const Json> entries) {
  std::vector<Outcome> outcomes;
  for (const Json& entry : entries) outcomes.push_back(row_of(entry));
  return outcomes;
}

}  // namespace launchbench::watch
