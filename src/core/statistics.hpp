#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "launchbench/readings.hpp"

namespace launchbench {

// With fewer samples, a percentile would only be the maximum by another name.
inline constexpr std::size_t min_samples_for_p90 = 10;
inline constexpr std::size_t min_samples_for_p99 = 100;

struct Interval {
  double low;
  double high;
};

// Each function throws std::invalid_argument when it has no values.

// Interpolates linearly between the two nearest ranks.
double quantile(std::span<const double> sorted, double fraction);
double median(std::vector<double> values);

// The narrowest symmetric pair of order statistics that holds the median with 95% confidence,
// whatever the distribution. With too few values, their range. Where several candidates meet one
// baseline, the 5% is divided among them, so that all their intervals hold at once.
Interval median_interval(std::vector<double> values, int candidates = 1);
// The fewest values that give such an interval: six, for one candidate.
std::size_t min_values_for_interval(int candidates = 1);

double mean(std::span<const double> values);
// Student's 95% interval for it, divided among candidates likewise. With under three, their range.
Interval mean_interval(std::span<const double> values, int candidates = 1);
// Whether the metric has enough repetitions for its kind of interval.
bool has_interval(const Metric& metric);

// Whether `values` tend to lie below `others`, by the Mann-Whitney test. Where both come from one
// distribution, of whatever shape, it says so once in 100 times at most.
bool ranks_lower(std::span<const double> values, std::span<const double> others);

// Their means, if the metric is one.
std::vector<double> repetition_medians(const Metric& metric);
std::vector<double> sorted_samples(const Metric& metric);
Figure summarise(const Metric& metric);

// Whether repetitions disagree too much to quote the value, by more than the clocks explain.
bool is_unstable(const Figure& figure, double uncertainty);

}  // namespace launchbench
