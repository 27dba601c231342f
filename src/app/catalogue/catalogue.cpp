#include "app/catalogue/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "launchbench/detail.hpp"
#include "results/operations.hpp"

namespace launchbench {
namespace {

struct Registry {
  std::vector<Measurement> measurements;
  std::vector<MeasurementFamily> families;
  std::vector<std::pair<std::string, std::string>> catalogue_headlines;  // none in a user's program
  std::vector<std::string> errors;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

// Checked here and not on registering, where an exception would end the program before main.
void check_registrations() {
  if (!registry().errors.empty()) throw UsageError(registry().errors.front());
  std::set<std::string> seen;
  for (const Measurement& measurement : registry().measurements) {
    const std::string& name = measurement.name;
    check_name(name);
    if (!seen.insert(name).second) throw UsageError(fmt::format("'{}' is registered twice", name));
  }
}

std::regex compile_filter(const std::string& pattern) {
  // std::regex recurses over its pattern, and a long enough one overflows the stack.
  if (pattern.size() > 10000) throw UsageError("the filter is longer than 10,000 characters");
  try {
    return std::regex(pattern.empty() || pattern == "all" ? "." : pattern, std::regex::extended);
  } catch (const std::regex_error& error) {
    throw UsageError(
        fmt::format("the filter '{}' is not a regular expression: {}", pattern, error.what()));
  }
}

Measurement with_provenance(Measurement measurement) {
  const auto& headlines = registry().catalogue_headlines;
  if (headlines.empty()) measurement.provenance.own = true;
  for (const auto& [name, metric] : headlines) {
    if (name == measurement.name) measurement.provenance.headlines.push_back(metric);
  }
  return measurement;
}

// Of a user's rows, only an operation's bursts are known to be the lesser ones.
bool is_quick(const Provenance& provenance) {
  return !provenance.headlines.empty() || (provenance.own && !provenance.operation);
}

}  // namespace

bool is_the_catalogue() { return !registry().catalogue_headlines.empty(); }

void add_measurement(Measurement measurement) {
  registry().measurements.push_back(std::move(measurement));
}

void refuse_registration(std::string error) { registry().errors.push_back(std::move(error)); }

void add_timing(std::string name, std::function<Readings()> body) {
  add_measurement({.name = std::move(name), .is_timing = true, .body = std::move(body)});
}

void add_experiment(std::string name, std::function<Readings()> body) {
  add_measurement({.name = std::move(name), .is_timing = false, .body = std::move(body)});
}

void describe_family(MeasurementFamily family) {
  registry().families.insert(registry().families.begin(), std::move(family));
}

void detail::declare_catalogue(std::vector<std::pair<std::string, std::string>> headlines) {
  registry().catalogue_headlines = std::move(headlines);
}

std::vector<MeasurementFamily> registered_families() {
  std::vector<MeasurementFamily> described = registry().families;
  std::ranges::copy(families_of_operations(), std::back_inserter(described));
  std::vector<MeasurementFamily> families;
  for (const Measurement& measurement : registry().measurements) {
    const std::string name(family_of(measurement.name));
    if (std::ranges::count(families, name, &MeasurementFamily::name) > 0) continue;
    const auto found = std::ranges::find(described, name, &MeasurementFamily::name);
    families.push_back(found == described.end() ? MeasurementFamily{name, name} : *found);
  }
  std::ranges::stable_sort(families, {}, &MeasurementFamily::position);
  return families;
}

std::vector<Measurement> select_measurements(const std::string& filter, bool quick) {
  check_registrations();
  const bool negated = filter.starts_with('-');
  const std::regex pattern = compile_filter(filter.substr(negated ? 1 : 0));
  std::vector<Measurement> selected;
  for (const MeasurementFamily& family : registered_families()) {
    for (const Measurement& each : registry().measurements) {
      if (family_of(each.name) != family.name) continue;
      if (std::regex_search(each.name, pattern) == negated) continue;
      Measurement measurement = with_provenance(each);
      if (!quick || is_quick(measurement.provenance)) selected.push_back(std::move(measurement));
    }
  }
  if (selected.empty()) {
    throw UsageError(fmt::format("no measurement{} matches '{}'. --benchmark_list_tests lists them",
                                 quick ? " of --quick" : "", filter));
  }
  group_children(selected);
  return selected;
}

}  // namespace launchbench
