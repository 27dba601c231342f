#include "launchbench/readings.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <stdexcept>

#include "core/statistics.hpp"
#include "core/units.hpp"

namespace launchbench {
namespace {

// Room for all of them is reserved at once, so that a reference to one survives adding the next.
constexpr std::size_t most_metrics = 1024;

void make_room(std::vector<Metric>& metrics, std::size_t more) {
  if (metrics.size() + more > most_metrics) {
    throw std::length_error("a measurement can have at most 1,024 metrics");
  }
  metrics.reserve(most_metrics);
}

void require_unit(const Metric& metric, Unit unit) {
  if (metric.unit == unit) return;
  throw std::invalid_argument(metric.name + " has samples in two units: " + to_string(metric.unit) +
                              " and " + to_string(unit));
}

}  // namespace

Metric& Readings::add(std::string_view metric, Side side, Duration time) {
  return add(metric, side, time.count(), Unit::ns);
}

Metric& Readings::add(std::string_view metric, Side side, double value, Unit unit) {
  if (!std::isfinite(value)) {
    throw std::invalid_argument("a sample of " + std::string(metric) + " is not a finite number");
  }
  make_room(metrics, find(metric) == nullptr ? 1 : 0);
  auto found = std::ranges::find(metrics, metric, &Metric::name);
  if (found == metrics.end()) {
    found = metrics.insert(
        found, {.name = std::string(metric), .unit = unit, .side = side, .repetitions = {{}}});
  }
  require_unit(*found, unit);
  found->repetitions.back().push_back(value);
  return *found;
}

void Readings::note(const std::string& code, const std::string& text) {
  if (note_codes.try_emplace(text, code).second) notes.push_back(text);
}

bool Readings::has_note(std::string_view code) const {
  return std::ranges::any_of(note_codes, [&](const auto& each) { return each.second == code; });
}

Readings& Readings::merge(const Readings& other) {
  std::size_t new_ones = 0;
  for (const Metric& theirs : other.metrics) {
    if (const Metric* ours = find(theirs.name)) {
      require_unit(*ours, theirs.unit);
    } else {
      ++new_ones;
    }
  }
  make_room(metrics, new_ones);
  for (const Metric& theirs : other.metrics) {
    const auto ours = std::ranges::find(metrics, theirs.name, &Metric::name);
    if (ours == metrics.end()) {
      metrics.push_back(theirs);
      continue;
    }
    auto added = theirs.repetitions;  // a copy, since `other` may be this
    std::ranges::move(added, std::back_inserter(ours->repetitions));
    ours->uncertainty = std::max(ours->uncertainty, theirs.uncertainty);
    ours->at_least = ours->at_least || theirs.at_least;
    ours->is_mean = ours->is_mean || theirs.is_mean;
  }
  for (const auto& [name, values] : other.series) series[name] = values;
  for (const std::string& note : other.notes) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
  }
  note_codes.insert(other.note_codes.begin(), other.note_codes.end());
  if (other.verdict) verdict = other.verdict;
  return *this;
}

void Readings::erase(std::string_view metric) {
  std::erase_if(metrics, [&](const Metric& each) { return each.name == metric; });
}

const Metric* Readings::find(std::string_view metric) const {
  const auto found = std::ranges::find(metrics, metric, &Metric::name);
  return found == metrics.end() ? nullptr : &*found;
}

Figure Readings::figure(std::string_view metric) const {
  const Metric* found = find(metric);
  if (found == nullptr) {
    std::string message = std::string(metric) + " was not measured";
    for (const std::string& note : notes) message += ". " + note;
    throw std::out_of_range(message);
  }
  return summarise(*found);
}

}  // namespace launchbench
