#include <gtest/gtest.h>

#include <csignal>

#include "core/stop.hpp"
#include "fakes/bounded_queue.hpp"
#include "launchbench/error.hpp"

namespace launchbench {
namespace {

using namespace std::chrono_literals;

const Stop never;

TEST(Fill, CountsExactlyWhetherTheProducerSleepsOrSpins) {
  for (const bool spins : {false, true}) {
    for (const std::size_t capacity : {0U, 1U, 250U, 4093U}) {
      BoundedQueue queue(capacity, spins);
      const Fill result = fill(queue, never, 8192, 5);
      EXPECT_EQ(result.depth, capacity);
      EXPECT_TRUE(result.blocked);
      ASSERT_EQ(result.calls.size(), capacity + 1 + 5);
      EXPECT_GE(result.calls[capacity], 20ms);
      EXPECT_EQ(queue.drained, result.calls.size());
    }
  }
}

TEST(Fill, AQueueThatNeverBlocksGivesALowerBound) {
  BoundedQueue queue(100, false);
  const Fill result = fill(queue, never, 100);
  EXPECT_EQ(result.depth, 100U);
  EXPECT_FALSE(result.blocked);
}

TEST(Fill, ASlowCallIsNotTheLimit) {
  BoundedQueue queue(50, false);
  queue.before_call = [](std::size_t number) {
    if (number == 7) std::this_thread::sleep_for(3ms);
  };
  EXPECT_EQ(fill(queue, never, 100).depth, 50U);
}

TEST(Trials, ACallSlowerThanThePatienceIsNotTheLimit) {
  BoundedQueue queue(50, false);
  queue.before_call = [](std::size_t number) {
    if (number == 7) std::this_thread::sleep_for(60ms);
  };
  EXPECT_EQ(run_trials(queue, never, {.cap = 100, .count = 1}).at(0).depth, 50U);
}

TEST(Trials, HastyOnesThatAgreeWithThePatientOneStand) {
  BoundedQueue queue(50, false);
  const auto trials = run_trials(queue, never, {.cap = 100, .patience = 400ms, .haste = 20ms});
  ASSERT_EQ(trials.size(), 3U);
  for (const Fill& trial : trials) EXPECT_EQ(trial.depth, 50U);
  EXPECT_LT(trials[0].calls[50], trials[2].calls[50]);
}

TEST(Trials, ALongWarmUpCountsOnlyIfTheNextTrialBearsItOut) {
  for (const bool reads_low : {false, true}) {
    BoundedQueue queue(50, false);
    int passes = 0;
    queue.before_call = [&](std::size_t number) {
      passes += number == 0 ? 1 : 0;
      if (reads_low && passes == 1 && number == 49) std::this_thread::sleep_for(150ms);
    };
    const auto trials = run_trials(
        queue, never, {.cap = 100, .patience = 400ms, .haste = 50ms, .worth_sparing = 0ms});
    ASSERT_EQ(trials.size(), 3U);
    for (const Fill& trial : trials) EXPECT_EQ(trial.depth, 50U);
    EXPECT_EQ(passes, reads_low ? 5 : 4);  // one is the check on an open queue
  }
}

TEST(Trials, AreAllTakenPatientlyIfASlowCallStopsAHastyOne) {
  BoundedQueue queue(50, false);
  queue.before_call = [](std::size_t number) {
    if (number == 7) std::this_thread::sleep_for(10ms);
  };
  for (const Fill& trial : run_trials(queue, never, {.cap = 100, .haste = 3ms})) {
    EXPECT_EQ(trial.depth, 50U);
  }
}

TEST(Trials, CallsTooSlowForTheGateGiveNoDepth) {
  BoundedQueue queue(50, false);
  queue.before_call = [](std::size_t number) {
    if (number == 0) std::this_thread::sleep_for(150ms);
  };
  EXPECT_THROW(run_trials(queue, never, {.cap = 100, .count = 1}), Skip);
}

TEST(Trials, OnlyTheLastGoesPastTheLimit) {
  BoundedQueue queue(50, false);
  const auto trials = run_trials(queue, never, {.cap = 1000, .count = 2});
  EXPECT_EQ(trials.at(0).calls.size(), 51U);
  EXPECT_GT(trials.at(1).calls.size(), 51U);
}

TEST(Fill, StaysExactOnAnOverloadedHost) {
  std::vector<std::jthread> load(2UL * std::thread::hardware_concurrency());
  for (std::jthread& thread : load) {
    thread = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  for (int trial = 0; trial < 5; ++trial) {
    BoundedQueue queue(1000, true);
    queue.before_call = [](std::size_t /*number*/) {
      for (const auto begin = Clock::now(); Clock::now() - begin < 10us;) {
      }
    };
    EXPECT_EQ(fill(queue, never, 2000).depth, 1000U);
  }
}

TEST(Fill, SlowCallsEndTheTrialBeforeTheGatesDeadline) {
  BoundedQueue queue(5000, false);
  queue.before_call = [](std::size_t /*number*/) { std::this_thread::sleep_for(1ms); };
  const Fill result = fill(queue, never, 8192);
  EXPECT_FALSE(result.blocked);
  EXPECT_LT(result.depth, 1000U);
}

TEST(Fill, ASignalGivesNoDepth) {
  BoundedQueue queue(10, false);
  Stop stop;
  queue.before_call = [&](std::size_t /*number*/) { stop.request(SIGINT); };
  EXPECT_THROW(fill(queue, stop, 100), Stopped);
}

TEST(Trials, OneThatTakesLongIsNotRepeated) {
  BoundedQueue queue(50, false);
  queue.before_call = [](std::size_t /*number*/) { std::this_thread::sleep_for(1ms); };
  const auto trials = run_trials(queue, never, {.cap = 100, .longest_repeated = 10ms});
  ASSERT_EQ(trials.size(), 1U);
  EXPECT_EQ(trials[0].depth, 50U);
}

}  // namespace
}  // namespace launchbench
