#include "core/cycle.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace launchbench {
namespace {

TEST(Cycle, OneOddCallInEveryNIsFoundFromAnyStartOnceItHasBeenSeenTwice) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t period = 2 + (random() % 60);
    const std::size_t phase = random() % period;
    std::vector<std::uint64_t> calls((2 * period) + (random() % 100));
    for (std::size_t i = 0; i < calls.size(); ++i) calls[i] = i % period == phase ? 7 : 3;
    EXPECT_EQ(find_cycle(calls), period);
  }
}

TEST(Cycle, EqualCallsHaveACycleOfOneAndASingleOddCallHasNone) {
  std::vector<std::uint64_t> calls(40, 5);
  EXPECT_EQ(find_cycle(calls), 1U);
  for (std::uint64_t& odd : calls) {
    odd = 6;
    EXPECT_EQ(find_cycle(calls), std::nullopt);
    odd = 5;
  }
}

TEST(Cycle, SlowCallsThatRecurAreFoundThroughJitter) {
  std::mt19937 random(2);
  for (std::size_t period = 2; period <= 40; ++period) {
    const std::size_t phase = random() % period;
    std::vector<double> times((3 * period) + (random() % 100));
    for (std::size_t i = 0; i < times.size(); ++i) {
      times[i] = (i % period == phase ? 5e6 : 1e5) + static_cast<double>(random() % 20'000);
    }
    EXPECT_EQ(find_cycle_of_slow_calls(times, 3), period);
  }
}

TEST(Cycle, TwoStallsOrASlightRippleAreNoCycle) {
  std::vector<double> times(100, 1e5);
  times[20] = times[70] = 5e6;
  EXPECT_EQ(find_cycle_of_slow_calls(times, 3), std::nullopt);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = i % 4 == 0 ? 1.2e5 : 1e5;
  EXPECT_EQ(find_cycle_of_slow_calls(times, 3), std::nullopt);
}

}  // namespace
}  // namespace launchbench
