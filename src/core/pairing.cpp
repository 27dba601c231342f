#include "core/pairing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/statistics.hpp"

namespace launchbench {

std::array<std::size_t, 4> round_order(std::mt19937_64& random) {
  const std::size_t first = random() % 2;
  return {first, 1 - first, 1 - first, first};
}

double typical_time(std::span<const double> samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const double middle = quantile(sorted, 0.5);
  // With a coarse timer the next step may be further than a quarter away, and is no outlier.
  const double reach = std::max(
      std::abs(middle) / 4, sorted.size() < 8 ? 0 : quantile(sorted, 0.8) - quantile(sorted, 0.2));
  double sum = 0;
  for (const double sample : sorted) sum += std::clamp(sample, middle - reach, middle + reach);
  return sum / static_cast<double>(sorted.size());
}

std::vector<double> ratio_of_means(std::span<const double> a, std::span<const double> b) {
  const double baseline = mean(a);
  const double ratio = mean(b) / baseline;
  std::vector<double> values;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    values.push_back(ratio + ((b[i] - (ratio * a[i])) / baseline));
  }
  return values;
}

bool gain_wears_off(const Metric& a, const Metric& b) {
  const double gain = summarise(a).value - summarise(b).value;
  const auto& turns = (gain > 0 ? b : a).repetitions;
  double slowing = 0;
  for (const auto& samples : turns) slowing += samples.back() - samples.front();
  return slowing / static_cast<double>(turns.size()) > std::abs(gain) / 3;
}

Change judge_ratio(const Figure& ratio, double uncertainty) {
  constexpr double same_within = 0.05;  // as in launchplot compare
  constexpr double negligible = 0.001;  // two copies of one kernel can differ by this much
  const double low = ratio.low - uncertainty;
  const double high = ratio.high + uncertainty;
  if (high < 1 && ratio.value < 1 - negligible) return Change::better;
  if (low > 1 && ratio.value > 1 + negligible) return Change::worse;
  return low >= 1 - same_within && high <= 1 + same_within ? Change::same : Change::too_noisy;
}

const char* to_string(Change change) {
  constexpr std::array names{"better", "worse", "same", "too noisy to tell"};
  return names.at(static_cast<std::size_t>(change));
}

}  // namespace launchbench
