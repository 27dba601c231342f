#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "results/conclusions/causes.hpp"
#include "results/conclusions/conclusions.hpp"

namespace launchbench {
namespace {

std::string time_in(const Json& figures, const char* key) {
  return format_value(figures.at(key), "ns");
}

std::string counted(const Json& count, const char* noun) {
  return fmt::format("{} {}{}", format_value(count, "calls"), noun, count == 1 ? "" : "s");
}

std::string word_launch_timing(const Json& figures) {
  const std::string complete = time_in(figures, "complete_ns");
  if (!figures.contains("start_ns")) {
    return fmt::format("The host sees an empty kernel complete after {}.", complete);
  }
  return fmt::format(
      "An empty kernel starts {} (±{}) after the call begins, and the host sees it complete after "
      "{}.",
      time_in(figures, "start_ns"), time_in(figures, "start_uncertainty_ns"), complete);
}

std::string word_graph_pays(const Json& figures) {
  const Json& largest = figures.at("largest_nodes");
  if (figures.at("nodes").is_null()) {
    return fmt::format("A graph of {} is not clearly faster than single launches.",
                       counted(largest, "kernel"));
  }
  std::string sentence =
      fmt::format("A graph of {} repays the cost of building it after {}",
                  counted(figures["nodes"], "kernel"), counted(figures.at("replays"), "replay"));
  if (figures["nodes"] != largest) {
    sentence += fmt::format(", and one of {} after {}", counted(largest, "kernel"),
                            figures.at("largest_replays").dump());
  }
  return sentence + ".";
}

std::string word_the_slower_side(const Json& figures) {
  const char* close = figures.at("is_close") ? " probably" : "";
  const double speedup = figures["speedup_at_most"];
  if (figures.at("limit") == "host") {
    return fmt::format(
        "The host{} limits it: if the host were never late, as with a graph, it would run at most "
        "{} times as fast.",
        close, format_value(speedup, "ratio"));
  }
  if (speedup < 1.01) {
    return fmt::format("The device{} limits it: a faster host would gain nothing.", close);
  }
  return fmt::format(
      "The device{} limits it: a faster host, or a graph, would gain {:.0f}% at most.", close,
      std::ceil(100 * (speedup - 1)));
}

std::string word_limit(const Json& figures) {
  if (figures.at("speedup_at_most").is_null()) return "It gives the device nothing to do.";
  if (figures.at("device_exceeds_complete")) {
    return "Its time on the device exceeds that of a whole call, so which side limits it is in "
           "doubt. Its calls may differ in length.";
  }
  const Json& gain = figures.at("speedup_without_waits");
  if (gain.is_null()) return word_the_slower_side(figures);
  if (gain < 1.05)
    return word_the_slower_side(figures) + " Removing its waits alone would gain under 5%.";
  return fmt::format(
      "{} Host and device take turns because it waits: without the waits it would run about {} "
      "times as fast.",
      word_the_slower_side(figures), format_value(gain, "ratio"));
}

std::string word_ratio(const std::string& what, const Json& ratio) {
  const double value = ratio.at("value");
  const double low = ratio.at("low");
  const double high = ratio.at("high");
  const int decimals = std::abs(value - 1) < 0.01 && high - low < 0.01 ? 2 : 1;
  const auto percent = [&](double change) {
    return fmt::format("{:.{}f}", 100 * change, decimals);
  };
  if (ratio.at("verdict") == "better") {
    return fmt::format("B's {} is {}% shorter ({} to {}).", what, percent(1 - value),
                       percent(1 - high), percent(1 - low));
  }
  if (ratio["verdict"] == "worse" && value >= 3) {
    return fmt::format("B's {} is {} times as long ({} to {}).", what, format_value(value, "ratio"),
                       format_value(low, "ratio"), format_value(high, "ratio"));
  }
  if (ratio["verdict"] == "worse") {
    return fmt::format("B's {} is {}% longer ({} to {}).", what, percent(value - 1),
                       percent(low - 1), percent(high - 1));
  }
  const std::string range =
      fmt::format("{:+.{}f}% to {:+.{}f}%", 100 * (low - 1), decimals, 100 * (high - 1), decimals);
  return fmt::format("B's {} is {} ({}).", what,
                     ratio["verdict"] == "same" ? "the same as A's" : "too noisy to tell from A's",
                     range);
}

}  // namespace

std::string word_finding(const Json& finding) {
  const std::string code = finding.at("code");
  const Json& figures = finding.at("figures");
  if (code == "launch_cost") {
    return fmt::format("A launch costs the host {}.", time_in(figures, "call_ns"));
  }
  if (code == "launch_timing") return word_launch_timing(figures);
  if (code == "queue_size") {
    const std::string depth = format_value(figures.at("depth"), "calls");
    return figures.at("at_least")
               ? "At least " + depth + " launches fit in the queue."
               : depth + " launches fit in the queue; the next one makes the host wait.";
  }
  if (code == "launch_bound") {
    if (figures.at("shorter_than_ns").is_null()) {
      return "One thread launches even empty kernels as fast as the GPU runs them: no stream is "
             "launch-bound.";
    }
    return fmt::format(
        "With kernels shorter than {}, the GPU waits for the host: the stream is launch-bound.",
        time_in(figures, "shorter_than_ns"));
  }
  if (code == "depth_law") return word_depth_law(figures);
  if (code == "pause_cost") return word_pause_cost(figures);
  if (code == "gap_levels") return word_gap_levels(figures);
  if (code == "graph_pays") return word_graph_pays(figures);
  return code == "limit" ? word_limit(figures) : "";
}

std::vector<std::string> word_comparison(const Json& measurement) {
  const Json metrics = measurement.value("metrics", Json::object());
  std::vector<std::string> sentences;
  for (const auto& [name, what] :
       {std::pair{"pace_ratio", "time for a call in a loop"}, std::pair{"call_ratio", "call"},
        std::pair{"device_ratio", "time on the device"},
        std::pair{"complete_ratio", "time to complete"}}) {
    if (metrics.contains(name) && metrics[name].contains("verdict")) {
      sentences.push_back(word_ratio(what, metrics[name]));
    }
  }
  if (!sentences.empty() && is_disturbed(measurement)) {
    return {"The measurement was disturbed, so it can't tell whether B is faster. Run it again."};
  }
  return sentences;
}

}  // namespace launchbench
