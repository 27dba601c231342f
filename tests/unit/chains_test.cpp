#include "measure/operation/chains.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <utility>

namespace launchbench {
namespace {

using recorder::Kind;
using GapCounts = std::array<double, 3>;  // in a chain, others, and handovers

struct Calls {
  Calls& add(Kind kind, std::uint64_t stream, std::uint64_t event = 0, unsigned flags = 0) {
    recorder::Record record{};
    record.kind = kind;
    record.stream = stream;
    record.subject = event;
    record.set(flags);
    chains.add(record);
    return *this;
  }
  Calls& launch(int count, std::uint64_t stream, unsigned flags = 0) {
    for (int i = 0; i < count; ++i) add(Kind::kernel, stream, 0, flags);
    return *this;
  }
  Calls& join(std::uint64_t from, std::uint64_t to) {
    return add(Kind::record_event, from, 7).add(Kind::await_event, to, 7);
  }
  [[nodiscard]] GapCounts counts() const {
    const Gaps gaps = chains.gaps();
    return {gaps.in_a_chain, gaps.others, gaps.handovers};
  }

  Chains chains;
};

TEST(Chains, FollowAForkAndAJoin) {
  EXPECT_EQ(Calls()
                .launch(2, 16)
                .join(16, 32)
                .launch(5, 32)
                .launch(3, 16)
                .join(32, 16)
                .launch(1, 16)
                .counts(),
            (GapCounts{8, 7, 2}));
}

TEST(Chains, TakeNoEventOfTheSameStreamOrOfAnEarlierTimeForAHandover) {
  EXPECT_EQ(Calls().launch(2, 16).join(16, 16).add(Kind::await_event, 16, 9).launch(1, 16).counts(),
            (GapCounts{3, 0, 0}));
}

TEST(Chains, OrderBlockingStreamsWithTheLegacyOne) {
  constexpr std::uint64_t legacy = 64 + recorder::legacy_stream;
  constexpr unsigned blocking = recorder::flag::blocking_stream;
  EXPECT_EQ(Calls()
                .launch(1, legacy)
                .launch(4, 16, blocking)
                .launch(2, 32, blocking)
                .launch(1, legacy)
                .counts(),
            (GapCounts{6, 2, 2}));
}

TEST(Chains, HandOverForACopyOfHostMemoryThatDoesNotWait) {
  constexpr unsigned host = recorder::flag::host_memory;
  EXPECT_EQ(Calls()
                .add(Kind::copy, 16)
                .add(Kind::copy, 16, 0, host)
                .add(Kind::copy, 16, 0, host | recorder::flag::waits)
                .launch(1, 32)
                .counts(),
            (GapCounts{4, 0, 1}));
}

TEST(Chains, PromiseNothingForAMemsetsGap) {
  EXPECT_EQ(Calls().launch(3, 16).add(Kind::memset, 16).launch(3, 16).counts(),
            (GapCounts{6, 1, 0}));
}

TEST(Chains, AreAsLongAsTheWorkIfEachStreamJoinsTheNext) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Calls calls;
    double launches = 0;
    double changes = 0;
    for (std::uint64_t turn = 0, stream = 16; turn < 30; ++turn) {
      const int count = static_cast<int>(random() % 4);
      const std::uint64_t next = 16 * (1 + (random() % 3));
      calls.launch(count, stream).join(stream, next);
      launches += count;
      changes += std::exchange(stream, next) != next ? 1 : 0;
    }
    EXPECT_EQ(calls.counts(), (GapCounts{launches, 2 * changes, changes}));
  }
}

}  // namespace
}  // namespace launchbench
