#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace launchbench {
namespace {

void require_values(std::size_t count) {
  if (count == 0) throw std::invalid_argument("a statistic needs at least one value");
}

// The chance of exactly that many heads in that many tosses of a fair coin.
double binomial_chance(std::size_t heads, std::size_t tosses) {
  const auto log_factorial = [](std::size_t n) { return std::lgamma(static_cast<double>(n) + 1); };
  return std::exp(log_factorial(tosses) - log_factorial(heads) - log_factorial(tosses - heads) -
                  (static_cast<double>(tosses) * std::numbers::ln2));
}

double allowed_tail(int candidates) { return 0.025 / std::max(1, candidates); }

constexpr std::size_t min_values_for_mean_interval = 3;

// The chance that Student's t lies within sqrt(degrees) * tan(angle) of 0. For a whole number of
// degrees of freedom it is a finite series.
double chance_within(double angle, std::size_t degrees) {
  const double cosine = std::cos(angle);
  const bool is_odd = degrees % 2 == 1;
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (std::size_t power = is_odd ? 1 : 0; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? (angle + (std::sin(angle) * sum)) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

double students_t(double tail, std::size_t degrees) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int i = 0; i < 40; ++i) {
    const double middle = (low + high) / 2;
    (chance_within(middle, degrees) < 1 - (2 * tail) ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(degrees)) * std::tan(high);
}

}  // namespace

double quantile(std::span<const double> sorted, double fraction) {
  require_values(sorted.size());
  const double rank = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], rank - static_cast<double>(below));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return quantile(values, 0.5);
}

Interval median_interval(std::vector<double> values, int candidates) {
  require_values(values.size());
  std::ranges::sort(values);
  // The median lies below values[k] when at most k of the values fell below the median.
  std::size_t trimmed = 0;
  double tail = binomial_chance(0, values.size());
  while (true) {
    tail += binomial_chance(trimmed + 1, values.size());
    if (tail > allowed_tail(candidates)) break;
    ++trimmed;
  }
  return {.low = values[trimmed], .high = values[values.size() - 1 - trimmed]};
}

std::size_t min_values_for_interval(int candidates) {
  return static_cast<std::size_t>(std::ceil(-std::log2(allowed_tail(candidates))));
}

double mean(std::span<const double> values) {
  require_values(values.size());
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

Interval mean_interval(std::span<const double> values, int candidates) {
  const double centre = mean(values);
  if (values.size() < min_values_for_mean_interval) {
    return {.low = std::ranges::min(values), .high = std::ranges::max(values)};
  }
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  const auto count = static_cast<double>(values.size());
  const double reach = students_t(allowed_tail(candidates), values.size() - 1) *
                       std::sqrt(squares / (count * (count - 1)));
  return {.low = centre - reach, .high = centre + reach};
}

bool has_interval(const Metric& metric) {
  return metric.repetitions.size() >= (metric.is_mean ? min_values_for_mean_interval
                                                      : min_values_for_interval(metric.candidates));
}

bool ranks_lower(std::span<const double> values, std::span<const double> others) {
  require_values(std::min(values.size(), others.size()));
  double lower = 0;  // a tie counts against
  for (const double value : values) {
    for (const double other : others) lower += value < other ? 1 : 0;
  }
  const auto pairs = static_cast<double>(values.size() * others.size());
  const auto count = static_cast<double>(values.size() + others.size());
  return lower - 0.5 - (pairs / 2) > 2.33 * std::sqrt(pairs * (count + 1) / 12);
}

std::vector<double> repetition_medians(const Metric& metric) {
  std::vector<double> medians;
  medians.reserve(metric.repetitions.size());
  for (const auto& samples : metric.repetitions) {
    medians.push_back(metric.is_mean ? mean(samples) : median(samples));
  }
  return medians;
}

std::vector<double> sorted_samples(const Metric& metric) {
  std::vector<double> all;
  for (const auto& samples : metric.repetitions) {
    all.insert(all.end(), samples.begin(), samples.end());
  }
  std::ranges::sort(all);
  return all;
}

Figure summarise(const Metric& metric) {
  const auto medians = repetition_medians(metric);
  const auto [low, high] = metric.is_mean ? mean_interval(medians, metric.candidates)
                                          : median_interval(medians, metric.candidates);
  const auto all = sorted_samples(metric);
  const auto tail = [&](double fraction, std::size_t fewest) {
    return all.size() < fewest ? std::nan("") : quantile(all, fraction);
  };
  // The values behind a ratio of means may be negative, although the ratio can't be.
  const double least = metric.is_mean && metric.unit == Unit::ratio ? 0 : std::ranges::min(medians);
  return {.value = metric.is_mean ? mean(medians) : median(medians),
          .low = std::max(low, std::min(0.0, least)),
          .high = high,
          .p90 = tail(0.90, min_samples_for_p90),
          .p99 = tail(0.99, min_samples_for_p99),
          .max = all.back(),
          .at_least = metric.at_least};
}

bool is_unstable(const Figure& figure, double uncertainty) {
  const double width = figure.high - figure.low;
  return width > 0.3 * std::abs(figure.value) && width > uncertainty;
}

}  // namespace launchbench
