#include "core/pairing.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/statistics.hpp"
#include "measure/operation/pairs.hpp"

namespace launchbench {
namespace {

using namespace std::chrono_literals;

// A host whose speed wanders by tens of percent, with skewed noise, and a slower first few calls
// after each change of side.
class DriftingHost {
 public:
  explicit DriftingHost(unsigned seed) : random_(seed) {}

  Contender contender(double ns, double timer_step = 1) {
    return {[=, this, side = ++sides_] {
              drift_ = (0.9995 * drift_) + (0.005 * normal_(random_));
              const double cold = std::exchange(last_side_, side) == side ? 1 : 1.3;
              const double time = ns * cold * std::exp(drift_) * (1 + (noise * skewed_(random_)));
              // Both ends are read from a clock that ticks at any phase.
              const Duration read(timer_step * std::floor((time / timer_step) + phase_(random_)));
              return std::array{read, read};
            },
            10us};
  }

  double noise = 0.05;

 private:
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  std::lognormal_distribution<double> skewed_{0, 1};
  std::uniform_real_distribution<double> phase_;
  double drift_ = 0;
  int sides_ = 0;
  int last_side_ = 0;
};

Figure compared(unsigned seed, const std::array<Contender, 2>& contenders, int candidates = 1,
                Duration each = 2ms) {
  const MeterConfig config;
  std::mt19937_64 random(seed);
  constexpr std::array<PairedMetric, 1> metrics{{{"call", Side::host}}};
  Readings readings;
  for (int i = 0; i < 20; ++i)
    readings.merge(time_in_pairs(config, random, metrics, contenders, each).ratios);
  readings.metrics.at(0).candidates = candidates;
  return readings.figure("call_ratio");
}

TEST(Pairs, IntervalsCoverTheTruthOnNoiseThatDriftsAndIsSkewed) {
  for (const double truth : {1.0, 0.9}) {
    int missed = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
      DriftingHost host(seed);
      const Figure ratio = compared(seed, {host.contender(4000), host.contender(4000 * truth)});
      missed += ratio.low > truth || ratio.high < truth ? 1 : 0;
      EXPECT_LT(ratio.high - ratio.low, 0.05);
    }
    EXPECT_LE(missed, 16) << truth;
  }
}

TEST(Pairs, SeveralCandidatesIntervalsHoldAtOnce) {
  int any_missed = 0;
  for (unsigned trial = 0; trial < 100; ++trial) {
    bool missed = false;
    for (unsigned seed = 8 * trial; seed < 8 * (trial + 1); ++seed) {
      DriftingHost host(seed);
      const Figure ratio = compared(seed, {host.contender(4000), host.contender(4000)}, 8, 400us);
      missed = missed || ratio.low > 1 || ratio.high < 1;
    }
    any_missed += missed ? 1 : 0;
  }
  EXPECT_LE(any_missed, 9);  // about 28 without the correction
}

TEST(Pairs, AChangeOfAThirdOfTheTimersStepIsMeasured) {
  DriftingHost host(1);
  host.noise = 0;
  const Figure ratio = compared(1, {host.contender(3200, 32), host.contender(3210, 32)}, 1, 20ms);
  EXPECT_GT(ratio.low, 1);
  EXPECT_NEAR(ratio.value, 3210.0 / 3200, 0.001);
}

TEST(Pairs, TheSeedFixesTheOrder) {
  const auto order_with = [](unsigned seed) {
    std::string order;
    const auto contender = [&](char name) {
      const auto take = [&order, name] {
        order += name;
        return std::array<Duration, 2>{1us, 1us};
      };
      return Contender{take, 1ms};
    };
    compared(seed, {contender('A'), contender('B')});
    return order;
  };
  EXPECT_EQ(order_with(5), order_with(5));
  EXPECT_NE(order_with(5), order_with(6));
  EXPECT_EQ(std::ranges::count(order_with(5), 'A'), std::ranges::count(order_with(5), 'B'));
}

TEST(Pairs, TypicalTimeSeesBetweenStepsAndNotOutliers) {
  EXPECT_EQ(typical_time(std::array<double, 4>{320, 320, 320, 352}), 328);
  EXPECT_EQ(typical_time(std::array<double, 5>{100, 100, 100, 100, 1e9}), 105);
}

TEST(Pairs, TheRatioOfMeansIsNotTheMeanOfRatios) {
  EXPECT_DOUBLE_EQ(mean(ratio_of_means(std::array{1.0, 9.0}, std::array{9.0, 1.0})), 1);
  EXPECT_EQ(ratio_of_means(std::array{1.0, 9.0}, std::array{2.0, 18.0}), (std::vector{2.0, 2.0}));
}

TEST(Pairs, TheRatioOfMeansHasAnIntervalThatCoversTheTruth) {
  std::mt19937 random(3);
  std::lognormal_distribution<double> noise(0, 0.2);
  int missed = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> a(3 + (trial % 10));
    std::vector<double> b(a.size());
    for (double& time : a) time = noise(random);
    for (double& time : b) time = 2 * noise(random);
    const Interval interval = mean_interval(ratio_of_means(a, b));
    missed += interval.low > 2 || interval.high < 2 ? 1 : 0;
  }
  EXPECT_LE(missed, 70);
  EXPECT_GE(missed, 25);
}

TEST(Pairs, AGainWearsOffIfTheQuickerSideSlowsWithinItsTurns) {
  const auto turns = [](double first, double last) {
    return Metric{.name = "pace", .repetitions = {3, {first, last}}, .is_mean = true};
  };
  EXPECT_TRUE(gain_wears_off(turns(24, 24), turns(4, 24)));
  EXPECT_TRUE(gain_wears_off(turns(4, 24), turns(24, 24)));
  EXPECT_FALSE(gain_wears_off(turns(24, 24), turns(12, 13)));
  EXPECT_FALSE(gain_wears_off(turns(20, 28), turns(12, 12)));
}

TEST(Pairs, Verdicts) {
  const auto judged = [](double low, double high, double uncertainty = 0) {
    return judge_ratio({.value = (low + high) / 2, .low = low, .high = high}, uncertainty);
  };
  EXPECT_EQ(judged(0.93, 0.96), Change::better);
  EXPECT_EQ(judged(1.002, 1.004), Change::worse);
  EXPECT_EQ(judged(1.002, 1.004, 0.01), Change::same);
  EXPECT_EQ(judged(1.0001, 1.0003), Change::same);
  EXPECT_EQ(judged(0.97, 1.04), Change::same);
  EXPECT_EQ(judged(0.29, 3.10), Change::too_noisy);
}

}  // namespace
}  // namespace launchbench
