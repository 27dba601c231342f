#include "app/session/result_log.hpp"

#include <algorithm>
#include <utility>

#include "core/statistics.hpp"
#include "measure/sampling.hpp"

namespace launchbench {
namespace {

// As a share of the value. The more of a time the host sets, the more it differs between runs
// anyway.
double widest_interval(const Metric& metric, double value) {
  const bool is_a_close_race = metric.name.ends_with("_ratio") && value < 1.5;
  if (metric.side == Side::device || is_a_close_race) return 0.03;
  return metric.side == Side::both ? 0.08 : 0.15;
}

// The one look that a timing gets before its tenth repetition. Whatever decides it, the interval
// is wrong only if the range of six misses the median or the interval of ten does. That happens in
// 44 of 1,024 cases, so 95% still holds. A look after the ninth too would make it 56.
bool is_precise_enough(const Readings& readings, int repetitions) {
  if (std::cmp_not_equal(repetitions, min_values_for_interval())) return false;
  return std::ranges::all_of(readings.metrics, [&](const Metric& metric) {
    if (std::cmp_not_equal(metric.repetitions.size(), repetitions)) return false;
    if (readings.find(metric.name + "_ratio") != nullptr) return true;  // which stands for it
    const Figure figure = summarise(metric);
    const double widest = widest_interval(metric, figure.value);
    return figure.high - figure.low <= std::max(widest * figure.value, metric.uncertainty);
  });
}

}  // namespace

ResultLog::ResultLog(const std::vector<Measurement>& measurements, bool keeps_budgets) {
  for (const Measurement& each : measurements) {
    entries_.push_back({.outcome = {.name = each.name, .provenance = each.provenance},
                        .budget = keeps_budgets ? each.budget : std::nullopt,
                        .may_stop_early = keeps_budgets && !each.provenance.own &&
                                          each.provenance.headlines.empty()});
  }
}

bool ResultLog::wants(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  return !stopped_by_ && !entries_.at(index).has_ended;
}

std::uint32_t ResultLog::repetitions_of(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  return static_cast<std::uint32_t>(entries_.at(index).repetitions);
}

bool ResultLog::add_repetition(std::size_t index, Outcome repetition, Duration spent) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.at(index);
  Outcome& outcome = entry.outcome;
  outcome.spent += spent;
  if (repetition.status == Status::ok) {
    try {
      outcome.readings.merge(repetition.readings);
      ++entry.repetitions;
      // Judged by this repetition's time, since the first may have had to compile or tune.
      entry.has_ended =
          (entry.budget && entry.repetitions > 1 && spent * entry.repetitions >= *entry.budget) ||
          (entry.may_stop_early && is_precise_enough(outcome.readings, entry.repetitions));
      return true;
    } catch (const std::logic_error& clash) {
      repetition = {.name = outcome.name, .status = Status::failed, .reason = clash.what()};
    }
  }
  entry.has_ended = true;
  if (repetition.status == Status::skipped && entry.repetitions > 0) {
    outcome.readings.note("ended_early", ended_early_note(repetition.reason));
    return false;
  }
  // Where some fail, those that happened to succeed are a biased sample, so they go too.
  outcome.status = repetition.status;
  outcome.reason = repetition.reason;
  outcome.readings = std::move(repetition.readings);
  entry.repetitions = 0;
  entry.rows.clear();
  return false;
}

void ResultLog::add_row(std::size_t index, Json row) {
  const std::scoped_lock lock(mutex_);
  entries_.at(index).rows.push_back(std::move(row));
}

void ResultLog::stop(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (!stopped_by_) stopped_by_ = cause;
}

bool ResultLog::stopped() const {
  const std::scoped_lock lock(mutex_);
  return stopped_by_.has_value();
}

ResultLog::Snapshot ResultLog::snapshot() const {
  const std::scoped_lock lock(mutex_);
  Snapshot snapshot{.outcomes = {}, .rows = {}, .stopped_by = stopped_by_};
  for (const Entry& entry : entries_) {
    Outcome& outcome = snapshot.outcomes.emplace_back(entry.outcome);
    if (outcome.status == Status::ok && entry.repetitions == 0) {
      outcome.status = Status::skipped;
      outcome.reason = "not reached: " + stopped_by_.value_or("the run ended early");
    }
    snapshot.rows.insert(snapshot.rows.end(), entry.rows.begin(), entry.rows.end());
  }
  return snapshot;
}

}  // namespace launchbench
