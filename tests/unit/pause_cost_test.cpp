#include <gtest/gtest.h>

#include <map>
#include <random>

#include "core/statistics.hpp"
#include "results/conclusions/causes.hpp"

namespace launchbench {
namespace {

using Ratios = std::vector<double>;
using Pauses = std::map<std::string, Ratios>;

Ratios around(double ratio) {
  Ratios ratios;
  for (int i = -4; i <= 4; ++i) ratios.push_back(ratio * (1 + (i / 128.0)));
  return ratios;
}

// A plain launch returns after 4 µs and completes after 10.
Json pause_cost(Pauses pauses, double share_in_the_call = 1) {
  pauses.insert({{"after:sleep", around(6)},
                 {"after:spin", around(1.5)},
                 {"after:sleep_busy_gpu", around(6)},
                 {"after:cache_flush", around(2)},
                 {"after:sleep_warm_up", around(1.25)}});
  Json rows = Json::array();
  for (const auto& [axis, ratios] : pauses) {
    Json metrics = Json::object();
    for (const double ratio : ratios) {
      const double call = 4000 + (share_in_the_call * 10'000 * (ratio - 1));
      metrics["call"]["medians"].push_back(call);
      metrics["call_ratio"]["medians"].push_back(call / 4000);
      metrics["complete"]["medians"].push_back(10'000 * ratio);
      metrics["complete_ratio"]["medians"].push_back(ratio);
    }
    rows.push_back({{"name", "latency/kernel/" + axis}, {"metrics", metrics}});
  }
  return pause_cost_figures(rows);
}

std::string cause_with(const Pauses& pauses, double share_in_the_call = 1) {
  return pause_cost(pauses, share_in_the_call).at("cause");
}

TEST(PauseCost, OnlyRemediesThatHelpedAreNamed) {
  EXPECT_EQ(word_pause_cost(pause_cost({})),
            "After a 10 ms sleep, a launch takes 60.0 µs to complete, 6.00 times the usual. The "
            "cause is the host thread's sleep, not the idle GPU. What helps: spinning instead of "
            "sleeping (15.0 µs); an untimed warm-up launch in another stream (12.5 µs).");
  EXPECT_TRUE(pause_cost({{"after:spin", around(5.5)}})["spin_ns"].is_null());
  EXPECT_TRUE(pause_cost({{"after:spin", {1, 1, 1, 1, 7, 7, 7}}})["spin_ns"].is_null());
}

TEST(PauseCost, TheCauseIsWhatTheControlsShow) {
  const auto slow_spin = std::pair{"after:spin", around(6)};
  const auto quick_busy_gpu = std::pair{"after:sleep_busy_gpu", around(2)};
  EXPECT_EQ(cause_with({{"after:cache_flush", around(5)}}), "host_caches");
  EXPECT_EQ(cause_with({slow_spin, quick_busy_gpu}), "gpu_idle");
  EXPECT_EQ(cause_with({quick_busy_gpu}), "unknown");
  EXPECT_EQ(cause_with({slow_spin}), "host");
  EXPECT_EQ(cause_with({slow_spin}, 0.1), "unknown");
  EXPECT_EQ(cause_with({{"after:sleep", around(1.1)}}), "none");
  EXPECT_EQ(cause_with({{"after:sleep", {1, 1, 3, 3, 9, 9}}}), "too_noisy");
}

TEST(PauseCost, NeedsSixRepetitionsOfEachRow) {
  EXPECT_EQ(cause_with({{"after:sleep_busy_gpu", {6, 6, 6}}}), "unknown");
  EXPECT_EQ(cause_with({{"after:spin", {}}}), "unknown");
  EXPECT_TRUE(pause_cost({{"after:sleep", {6, 6, 6}}}).is_null());
}

// The repetitions of a run on an H100's host.
TEST(PauseCost, ASleepWhoseCostHasTwoLevelsIsStillBlamed) {
  EXPECT_EQ(
      cause_with({{"quiet_ns:10000000", {9.2, 5.1, 9.6, 9.2, 2.2, 1.5, 2.4, 2.5, 1.4, 10}},
                  {"after:sleep", {2.2, 10.3, 10.4, 10.9, 9.8, 9.2, 5, 1.3, 1.5, 11.2}},
                  {"after:spin", {1.5, 1.3, 1.6, 1.6, 1.7, 1.6, 1.5, 1.9, 1.9, 4.3}},
                  {"after:sleep_busy_gpu", {2.3, 2.2, 9.7, 11, 10, 9.7, 7.8, 2.2, 1.7, 3.9}}}),
      "host_sleep");
}

TEST(RankTest, SeldomSeparatesEqualsAndMostlySeparatesOthers) {
  std::mt19937 random(1);
  const auto draw = [&](std::size_t count, double chance_of_high) {
    Ratios values(count);
    for (double& value : values) {
      value = std::uniform_real_distribution(1.0, 2.0)(random) +
              (std::bernoulli_distribution(chance_of_high)(random) ? 8 : 0);
    }
    return values;
  };
  int false_alarms = 0;
  int found = 0;
  for (int i = 0; i < 5000; ++i) {
    false_alarms += ranks_lower(draw(10, 0.7), draw(20, 0.7)) ? 1 : 0;
    found += ranks_lower(draw(10, 0), draw(20, 0.8)) ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 60);
  EXPECT_GE(found, 4750);
  EXPECT_FALSE(ranks_lower(Ratios(10, 2), Ratios(10, 2)));
}

}  // namespace
}  // namespace launchbench
