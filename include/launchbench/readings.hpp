// What a measurement returns, and the figures that summarise it.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace launchbench {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::duration<double, std::nano>;

// Which part of the machine sets a metric.
enum class Side : std::uint8_t { host, device, both };

enum class Unit : std::uint8_t { ns, calls, kernels, bytes, per_second, ratio };

struct Metric {
  std::string name;
  Unit unit = Unit::ns;
  Side side = Side::both;
  std::vector<std::vector<double>> repetitions;  // the samples of each
  double uncertainty = 0;                        // a bound on systematic error
  bool at_least = false;                         // the count reached its cap
  bool is_mean =
      false;           // its figure is a mean, since a median would leave out the rare, long calls
  int candidates = 0;  // of the comparison that this is a ratio of; its interval allows for them
};

// A metric's summary, in the metric's unit.
struct Figure {
  double value = 0;  // the median of the repetitions' medians, or the mean of their means
  double low = 0;    // a 95% interval; with too few repetitions, their range
  double high = 0;
  double p90 = 0;  // the tails are of all samples; NaN with fewer than 10
  double p99 = 0;  // NaN with fewer than 100
  double max = 0;
  bool at_least = false;
};

enum class Answer : std::uint8_t { yes, no, blocks, returns, inconclusive };

constexpr Answer yes_if(bool condition) { return condition ? Answer::yes : Answer::no; }
constexpr Answer blocks_if(bool condition) { return condition ? Answer::blocks : Answer::returns; }

// The same experiment, changed so that it must give the opposite answer.
struct Control {
  std::string setup;
  Answer observed = Answer::inconclusive;
};

struct Verdict {
  std::string question;
  Answer observed = Answer::inconclusive;
  std::string evidence;
  std::string documented;
  std::optional<Answer> promised{};  // the opposite answer fails the run
  std::optional<Control> control{};  // the same answer makes the verdict inconclusive
};

struct Readings {
  std::vector<Metric> metrics;
  std::map<std::string, std::vector<Duration>> series;
  std::vector<std::string> notes;
  std::optional<Verdict> verdict;
  std::map<std::string, std::string> note_codes;  // by the note's text

  Readings() = default;
  Readings(Verdict conclusion) : verdict(std::move(conclusion)) {}

  // Each adds one sample to the metric's latest repetition. Throws unless the sample is finite and
  // in the metric's unit. The reference lasts while more are added, up to the limit of 1,024.
  Metric& add(std::string_view metric, Side side, Duration time);
  Metric& add(std::string_view metric, Side side, double value, Unit unit);

  // Adds it to `notes`, unless it is there. The code lets a program tell its kind.
  void note(const std::string& code, const std::string& text);
  [[nodiscard]] bool has_note(std::string_view code) const;

  // Adds the other's metrics, as further repetitions where this has them already. Throws, and
  // changes nothing, if their units differ.
  Readings& merge(const Readings& other);
  void erase(std::string_view metric);

  [[nodiscard]] const Metric* find(std::string_view metric) const;
  // Throws std::out_of_range for a metric that was not measured.
  [[nodiscard]] Figure figure(std::string_view metric) const;
};

}  // namespace launchbench
