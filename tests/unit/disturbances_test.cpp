#include <gtest/gtest.h>

#include "core/clock_log.hpp"
#include "core/neighbour_probe.hpp"

namespace launchbench {
namespace {

using namespace std::chrono_literals;

class NeighbourProbeTest : public testing::Test {
 protected:
  // `interruptions` is how many spinning kernels in a row are interrupted.
  bool look(std::chrono::microseconds call, std::chrono::microseconds wait, int interruptions) {
    spins = 0;
    const Clock::time_point begin;
    return probe.look([&] { return RoundTrip{begin, begin + call, begin + call + wait}; },
                      [&] { return spins++ < interruptions; });
  }

  NeighbourProbe probe;
  int spins = 0;
};

TEST_F(NeighbourProbeTest, AQuietGpuCostsNoSpin) {
  EXPECT_FALSE(look(4us, 6us, 0));
  EXPECT_FALSE(look(60us, 12us, 0));  // as after a sleep
  EXPECT_EQ(spins, 0);
}

TEST_F(NeighbourProbeTest, NeitherABusyHostNorOneInterruptionIsANeighbour) {
  EXPECT_FALSE(look(4us, 5000us, 0));
  EXPECT_FALSE(look(4us, 5000us, 1));
}

TEST_F(NeighbourProbeTest, ANeighbourIsSeenFromTheFirstLookUntilItLeaves) {
  EXPECT_TRUE(look(4us, 80us, 99));
  EXPECT_TRUE(look(4us, 6us, 99));  // launches can be quick during this process's own turn
  EXPECT_FALSE(look(4us, 6us, 0));
}

ClockLog log_of(std::initializer_list<GpuClocks> readings) {
  ClockLog log;
  for (const GpuClocks& each : readings) log.add(each);
  return log;
}

TEST(ClockLog, IdlingAndWakingUpAreNoChange) {
  const ClockLog log = log_of({{345, 2619, true},
                               {345, 2619, true},
                               {900, 2619, false, "its power limit"},
                               {1980, 2619},
                               {1830, 2619},
                               {1980, 2619},
                               {1980, 2619}});
  EXPECT_EQ(log.moved(), std::vector<bool>(5, false));
  EXPECT_EQ(log.throttled_by(), "");
  EXPECT_EQ(log.summary().value_or(ClockSummary{}).sm_mhz, 1980);
  EXPECT_FALSE(ClockLog().summary());
}

TEST(ClockLog, ALastingChangeOfEitherClockIsFound) {
  const GpuClocks usual{1980, 2619};
  for (const GpuClocks& other : {GpuClocks{1400, 2619, false, "heat"}, GpuClocks{1980, 800}}) {
    const ClockLog log = log_of({usual, usual, other, other, usual});
    EXPECT_EQ(log.moved(), (std::vector{false, false, true, true, false}));
    EXPECT_EQ(log.throttled_by(), other.throttled_by);
  }
}

}  // namespace
}  // namespace launchbench
