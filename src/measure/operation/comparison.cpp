#include "measure/operation/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/pairing.hpp"
#include "core/statistics.hpp"
#include "core/units.hpp"
#include "measure/operation/gated.hpp"
#include "measure/operation/notes.hpp"
#include "measure/operation/pairs.hpp"
#include "measure/operation/study.hpp"
#include "measure/operation/turns.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// Two copies of one loop can differ by this much, for as long as they last.
constexpr double pace_ratio_uncertainty = 0.005;

class Comparison {
 public:
  Comparison(Subject& a, Subject& b, int candidates) : sides_{&a, &b}, candidates_(candidates) {
    a.has_timed_odd_calls = b.has_timed_odd_calls = false;
  }

  // Short pairs find the smallest changes, but only in calls that are even and owe nothing to those
  // before them. Each makes at least four calls of each side.
  [[nodiscard]] bool suits_short_pairs() const {
    return !meter().settings().calls && std::ranges::none_of(sides_, [](const Subject* side) {
      return side->behaviour.is_uneven() || side->behaviour.has_producer;
    });
  }
  [[nodiscard]] Duration cost_of_short_pairs() const {
    return (5 * both(&Behaviour::complete)) + 1ms;
  }

  // Of a turn of each side that is long enough.
  [[nodiscard]] Duration least_round(bool has_single_calls) const {
    Duration longest{};
    for (const Subject* side : sides_) {
      const Behaviour& behaviour = side->behaviour;
      const auto calls = behaviour.has_producer ? 2.6 * calls_to_empty_a_loader : 0.0;
      longest = std::max(
          longest,
          behaviour.pace * std::max<double>(calls, (has_single_calls ? 4 : 2) * behaviour.cycle));
    }
    return 2 * longest;
  }
  [[nodiscard]] Duration both(Duration Behaviour::* time) const {
    return sides_[0]->behaviour.*time + sides_[1]->behaviour.*time;
  }

  // A turn of each side. `plan` gives a side's.
  template <class Planner>
  void take_round(bool b_first, bool has_single_calls, Planner plan) {
    std::array<Readings, 2> taken;
    for (const std::size_t index : b_first ? std::array{1U, 0U} : std::array{0U, 1U}) {
      Subject& side = *sides_.at(index);
      const TurnPlan turn = plan(side);
      is_sure_ = is_sure_ && is_long_enough(side, turn);
      single_calls_.at(index) += turn.single_calls;
      taken.at(index) = take_turn(side, turn);
      if (meter().settings().calls) side.call_until(side.quota);
    }
    for (const std::string_view name : {"pace", "call", "complete", "device"}) {
      const bool is_paired = taken[0].find(name) != nullptr && taken[1].find(name) != nullptr;
      if (is_paired && (has_single_calls || name == "pace")) continue;
      for (Readings& each : taken) each.erase(name);
    }
    turns_.a.merge(taken[0]);
    turns_.b.merge(taken[1]);
  }

  void take_short_pairs(Duration budget) {
    const Paired taken = single_calls_in_pairs(*sides_[0], *sides_[1], budget);
    pairs_.a.merge(taken.a);
    pairs_.b.merge(taken.b);
    pairs_.ratios.merge(taken.ratios);
  }

  Readings finish() {
    Readings readings = ratios_of_turns().merge(pairs_.ratios);
    for (Metric& ratio : readings.metrics) ratio.candidates = candidates_;
    Readings a = turns_.a.merge(pairs_.a).merge(counts_of(sides_[0]->behaviour));
    for (Metric& metric : a.metrics) metric.name.insert(0, "baseline_");
    readings.merge(turns_.b).merge(pairs_.b).merge(counts_of(sides_[1]->behaviour)).merge(a);
    for (const auto& [label, side] : {std::pair{"A: ", sides_[0]}, std::pair{"B: ", sides_[1]}}) {
      readings.merge(notes_on(side->behaviour, label));
      if (const auto& cause = side->behaviour.findings.no_device_time) {
        readings.note("no_device_time", fmt::format("No `device_ratio`: {}.", *cause));
      }
    }
    if (!is_sure_) readings.note("short_turns", why_unsure());
    return readings;
  }

 private:
  [[nodiscard]] MeterState& meter() const { return sides_[0]->meter; }

  [[nodiscard]] bool lacks_rare_calls(std::string_view metric) const {
    return std::ranges::any_of(std::array{0U, 1U}, [&](std::size_t index) {
      const Subject& side = *sides_.at(index);
      return metric == "pace" && !side.needs_preparing()
                 ? loops_lack_rare_calls(side)
                 : may_lack_rare_calls(side, single_calls_.at(index));
    });
  }

  // A loader may have more batches ready than the lead-in uses up.
  [[nodiscard]] bool has_run_down_a_loader() const {
    const Metric* a = turns_.a.find("pace");
    return a != nullptr && gain_wears_off(*a, *turns_.b.find("pace"));
  }

  [[nodiscard]] Readings ratios_of_turns() const {
    Readings ratios;
    for (const Metric& of_a : turns_.a.metrics) {
      const std::vector<double> a = repetition_medians(of_a);
      if (mean(a) <= 0) continue;
      const std::vector<double> values =
          ratio_of_means(a, repetition_medians(*turns_.b.find(of_a.name)));
      // An error as large as the change itself leaves no verdict of a change.
      double error = is_sure_ ? 2 * of_a.uncertainty / mean(a) : std::abs(mean(values) - 1);
      if (lacks_rare_calls(of_a.name)) {
        error = 1 + mean(values);
        ratios.note("rare_calls",
                    "Some calls are unlike the rest, and too rare to be sure that each ratio has "
                    "its share of them. Such a ratio gets no verdict. Give a larger budget, or "
                    "more calls.");
      } else if (is_sure_ && has_run_down_a_loader()) {
        error = std::abs(mean(values) - 1);
        if (of_a.name == "pace" && error > 0.05) {
          ratios.note("short_turns",
                      "The quicker side slowed down within its turns, as when a loader runs out of "
                      "ready batches, so no change can be shown. Give a larger budget, or more "
                      "calls, or let the loader prefetch less.");
        }
      }
      error += pace_ratio_uncertainty;
      for (const double value : values) {
        Readings repetition;
        Metric& ratio = repetition.add(of_a.name + "_ratio", of_a.side, value, Unit::ratio);
        ratio.is_mean = true;
        ratio.uncertainty = error;
        ratios.merge(repetition);
      }
    }
    return ratios;
  }

  [[nodiscard]] std::string why_unsure() const {
    const bool has_producer =
        sides_[0]->behaviour.has_producer || sides_[1]->behaviour.has_producer;
    const std::string cure = meter().settings().calls
                                 ? "Give a larger number of calls"
                                 : fmt::format("Give a budget of {:.0f} s or more",
                                               std::ceil(4.5 * least_round(true) / 1s));
    return fmt::format("{}, so no change can be shown. {}.",
                       has_producer ? "Other threads or processes prepare its input, and the turns "
                                      "were too short to use up what they had ready"
                                    : "The turns were too short for whole cycles",
                       cure);
  }

  std::array<Subject*, 2> sides_;
  int candidates_;
  Paired turns_;
  Paired pairs_;
  std::array<std::int64_t, 2> single_calls_{};
  bool is_sure_ = true;
};

// The order and the turns' lengths depend on the number alone, and so are the same on every rank.
void take_counted_turns(Comparison& comparison, Subject& a, Subject& b, std::int64_t total) {
  const std::int64_t studied = calls_to_study(total);
  const std::int64_t rounds = std::clamp<std::int64_t>(
      (total - studied) / 40, std::min<std::int64_t>(3, (total - studied) / 3), 24);
  for (std::int64_t round = 1; round <= rounds; ++round) {
    a.quota = b.quota = studied + ((total - studied) * round / rounds);
    comparison.take_round(round % 2 == 0, true, [](const Subject& side) {
      return plan_turn_of(side, side.calls_left());
    });
  }
}

void take_timed_turns(Comparison& comparison, MeterState& meter, Duration budget,
                      bool has_single_calls) {
  const double fitting = budget / comparison.least_round(has_single_calls);
  // Three give an interval, if their turns are at least a few calls long.
  const double least = std::clamp(budget / (4 * comparison.both(&Behaviour::pace)), 1.0, 3.0);
  const auto rounds = static_cast<int>(std::clamp(std::min(fitting, budget / 6ms), least, 24.0));
  const bool b_first = meter.random()() % 2 == 0;
  const auto begin = Clock::now();
  // A busy host takes longer than planned. Only the clock may end this early, never the ratios.
  for (int round = 0; round < rounds && (round < least || Clock::now() - begin < 1.1 * budget);
       ++round) {
    comparison.take_round(b_first == (round % 2 == 0), has_single_calls, [&](const Subject& side) {
      return plan_turn(side, budget / (2 * rounds), has_single_calls);
    });
  }
}

}  // namespace

Readings compare_once(Subject& a, Subject& b, int candidates, Duration budget) {
  Comparison comparison(a, b, candidates);
  const bool has_pairs = comparison.suits_short_pairs();
  const Duration round =
      std::max(has_pairs ? budget / 3 : budget, comparison.least_round(!has_pairs));
  comparison.take_round(a.meter.random()() % 2 == 0, !has_pairs, [&](const Subject& side) {
    return plan_turn(side, round / 2, !has_pairs);
  });
  if (has_pairs) comparison.take_short_pairs(budget);
  return comparison.finish();
}

Readings compare_within_budget(MeterState& meter, Workload& a, Workload& b, int candidates) {
  const BesideCaptures beside;
  const Settings& settings = meter.settings();
  Subject first(meter, a);
  Subject second(meter, b);
  const Duration for_study = settings.budget ? *settings.budget / 8 : 1s;
  Duration spent{};
  for (Subject* side : {&first, &second}) {
    const auto begin = study(*side, for_study, side == &first);
    spent += Clock::now() - begin;
  }
  Comparison comparison(first, second, candidates);
  const Duration usual =
      std::max(std::clamp<Duration>(1000 * comparison.both(&Behaviour::complete), 600ms, 4s),
               std::min<Duration>(3.2 * comparison.least_round(true), 14s));
  const Duration budget =
      settings.budget ? std::max<Duration>((0.9 * *settings.budget) - spent, 1ms) : usual;
  if (meter.config().on_plan) {
    meter.config().on_plan(settings.calls ? static_cast<double>(first.calls_left()) *
                                                comparison.both(&Behaviour::pace)
                                          : budget);
  }

  SharedGpuCheck shared(meter);
  const auto least = static_cast<double>(min_values_for_interval(candidates));
  const Duration for_pairs = 0.65 * budget;
  const bool has_pairs =
      comparison.suits_short_pairs() && least * comparison.cost_of_short_pairs() < for_pairs;
  if (settings.calls) {
    take_counted_turns(comparison, first, second, *settings.calls);
  } else {
    take_timed_turns(comparison, meter, has_pairs ? budget - for_pairs : budget, !has_pairs);
  }
  // The loops may have shown that the calls differ after all.
  if (has_pairs && !comparison.suits_short_pairs()) {
    comparison = Comparison(first, second, candidates);
    take_timed_turns(comparison, meter, for_pairs, true);
  } else if (has_pairs) {
    const auto repetitions = static_cast<int>(
        std::clamp(for_pairs / comparison.cost_of_short_pairs(), least, std::max(least, 20.0)));
    const auto deadline = Clock::now() + (settings.budget ? for_pairs : 2 * for_pairs);
    for (int i = 0; i < repetitions && (i < least || Clock::now() < deadline); ++i) {
      shared.look();
      comparison.take_short_pairs(for_pairs / repetitions);
    }
  }
  Readings readings = comparison.finish();
  shared.finish(readings);
  readings.add("calls", Side::host, static_cast<double>(b.calls_made()), Unit::ratio);
  readings.add("baseline_calls", Side::host, static_cast<double>(a.calls_made()), Unit::ratio);
  return readings;
}

}  // namespace launchbench
