#include "results/document.hpp"

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "core/pairing.hpp"
#include "core/statistics.hpp"
#include "core/units.hpp"
#include "results/conclusions/conclusions.hpp"
#include "results/conclusions/ways_to_run.hpp"
#include "results/survey.hpp"

namespace launchbench {
namespace {

// Six decimal places at most, and none on a whole number. Null for a figure that is not known.
Json number(double value) {
  if (std::isnan(value)) return {};
  if (std::abs(value) >= 1e15) return value;
  const double scale = std::abs(value) < 100 ? 1e6 : 1e2;
  const double rounded = std::round(value * scale) / scale;
  return rounded == std::floor(rounded) ? Json(std::llround(rounded)) : Json(rounded);
}

bool is_ratio_of_times(const Metric& metric) {
  return metric.unit == Unit::ratio &&
         (metric.name == "pace_ratio" || metric.name == "call_ratio" ||
          metric.name == "complete_ratio" || metric.name == "device_ratio");
}

const char* better(const Metric& metric) {
  const Unit unit = metric.unit;
  if (unit == Unit::ns || is_ratio_of_times(metric) || metric.name == "worst_error") return "lower";
  return unit == Unit::bytes || unit == Unit::ratio ? "neither" : "higher";
}

Json describe(const Metric& metric, bool busy_host, bool is_disturbed) {
  const Figure figure = summarise(metric);
  const auto all = sorted_samples(metric);
  Json json{{"unit", to_string(metric.unit)},
            {"value", number(figure.value)},
            {"low", number(figure.low)},
            {"high", number(figure.high)},
            {"interval", has_interval(metric) ? "95%" : "range"},
            {"side", to_string(metric.side)},
            {"better", better(metric)},
            {"repetitions", metric.repetitions.size()},
            {"samples", all.size()},
            {"mean", number(mean(all))},
            {"p90", number(figure.p90)},
            {"p99", number(figure.p99)},
            {"max", number(figure.max)}};
  if (metric.uncertainty > 0) json["uncertainty"] = number(metric.uncertainty);
  if (metric.is_mean) json["is_mean"] = true;
  if (metric.at_least) json["at_least"] = true;
  if (metric.candidates > 0) {
    json["verdict"] =
        to_string(has_interval(metric) && !is_disturbed ? judge_ratio(figure, metric.uncertainty)
                                                        : Change::too_noisy);
  }
  if (metric.candidates > 1) json["candidates"] = metric.candidates;
  const bool is_timed = metric.unit == Unit::ns || metric.unit == Unit::per_second;
  if (is_timed &&
      (is_unstable(figure, metric.uncertainty) || (busy_host && metric.side != Side::device))) {
    json["unstable"] = true;
  }
  for (const double each : repetition_medians(metric)) json["medians"].push_back(number(each));
  for (int percent = 0; percent <= 100 && all.size() >= min_samples_for_p99; ++percent) {
    json["quantiles"].push_back(number(quantile(all, percent / 100.0)));
  }
  return json;
}

Json describe(const Verdict& verdict) {
  Json json{{"question", verdict.question},
            {"observed", to_string(verdict.observed)},
            {"evidence", verdict.evidence},
            {"documented", verdict.documented}};
  if (verdict.promised) json["promised"] = to_string(*verdict.promised);
  if (verdict.control) {
    json["control"] = {{"setup", verdict.control->setup},
                       {"observed", to_string(verdict.control->observed)}};
  }
  return json;
}

Json describe(const Outcome& outcome, bool busy_host) {
  const Readings& readings = outcome.readings;
  Json json{{"name", outcome.name}, {"status", to_string(outcome.status)}};
  if (outcome.status != Status::ok) json["reason"] = outcome.reason;
  for (const auto& [name, value] : axes_of(outcome.name, outcome.provenance.text_axes)) {
    const double* numeric = std::get_if<double>(&value.value);
    const bool is_whole = numeric != nullptr && *numeric == std::floor(*numeric);
    json["axes"][name] = is_whole
                             ? number(*numeric)
                             : std::visit([](const auto& each) { return Json(each); }, value.value);
  }
  const Provenance& provenance = outcome.provenance;
  if (provenance.own) json["own"] = true;
  if (provenance.operation) json["operation"] = *provenance.operation;
  for (const std::string& note : readings.notes) json["notes"].push_back(note);
  for (const std::string& note : readings.notes) {
    const auto code = readings.note_codes.find(note);
    json["note_codes"].push_back(code != readings.note_codes.end() ? code->second : "other");
  }
  if (const auto* way = std::ranges::find(ways_to_run, outcome.name, &WayToRun::row);
      way != ways_to_run.end() && !provenance.own) {
    json["mechanism"] = way->mechanism;
    json["needs"] = way->needs;
  }
  if (!outcome.disturbed.empty()) json["disturbed"] = outcome.disturbed;
  json["duration_ns"] = std::llround(outcome.spent.count());
  if (readings.verdict) json["verdict"] = describe(*readings.verdict);
  for (const Metric& each : readings.metrics) {
    Json& metric = json["metrics"][each.name] =
        describe(each, busy_host, !outcome.disturbed.empty());
    if (std::ranges::count(provenance.headlines, each.name) > 0) metric["headline"] = true;
  }
  for (const auto& [name, times] : readings.series) {
    Json values = Json::array();
    for (const Duration time : times) values.push_back(std::llround(time.count()));
    json["series"][name] = {{"unit", "ns"}, {"values", std::move(values)}};
  }
  return json;
}

std::string lines(const Json& array) {
  std::string text;
  for (const Json& element : array) text += (text.empty() ? "\n" : ",\n") + to_text(element);
  return "[" + text + "\n]";
}

}  // namespace

Json make_document(Json context, const std::vector<Outcome>& outcomes,
                   const std::vector<MeasurementFamily>& families, const std::vector<Json>& rows) {
  Json& header = context.at("launchbench");
  const bool busy_host = header.at("contention").at("cpu_share") < least_cpu_share;
  Json measurements = Json::array();
  for (const Outcome& each : outcomes) measurements.push_back(describe(each, busy_host));
  Json present = Json::array();
  for (const MeasurementFamily& family : families) {
    const auto belongs = [&](const Outcome& each) { return family_of(each.name) == family.name; };
    if (std::ranges::none_of(outcomes, belongs)) continue;
    present.push_back(
        {{"name", family.name}, {"title", family.title}, {"description", family.description}});
  }
  const Json warnings = draw_warnings(header, measurements);
  header["warnings"] = Json::array();
  for (const Json& warning : warnings) header["warnings"].push_back(word_warning(warning));
  header["warning_codes"] = warnings;
  Json findings = draw_findings(measurements);
  for (Json& finding : findings) {
    if (const std::string text = word_finding(finding); !text.empty()) finding["text"] = text;
  }
  return {{"context", std::move(context)},
          {"families", std::move(present)},
          {"findings", std::move(findings)},
          {"benchmarks", rows},
          {"measurements", measurements}};
}

std::string serialise(const Json& document) {
  std::string text = "{\n\"context\": " + to_text(document.at("context"), 2);
  for (const std::string key : {"families", "findings", "benchmarks", "measurements", "watched"}) {
    if (document.contains(key)) text += ",\n\"" + key + "\": " + lines(document.at(key));
  }
  return text + "\n}\n";
}

}  // namespace launchbench
