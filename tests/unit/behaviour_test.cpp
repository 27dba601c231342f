#include "measure/operation/behaviour.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace launchbench {
namespace {

Behaviour::Margins margins_for_launches(const std::vector<int>& launches) {
  std::vector<CallCounts> calls;
  calls.reserve(launches.size());
  for (const int each : launches)
    calls.push_back({.signature = static_cast<std::uint64_t>(each), .launches = each, .waits = 1});
  Behaviour behaviour;
  behaviour.summarise(calls);
  return behaviour.margins;
}

TEST(Behaviour, OnlyCountsThatDifferInNoCycleHaveAMargin) {
  EXPECT_EQ(margins_for_launches({5, 5, 5, 5}).launches, 0);
  EXPECT_EQ(margins_for_launches({5, 9, 5, 9, 5}).launches, 0);
  EXPECT_DOUBLE_EQ(margins_for_launches({5, 5, 5, 5, 5, 9}).launches, 2);
  EXPECT_EQ(margins_for_launches({5, 5, 5, 5, 5, 9}).waits, 0);
}

}  // namespace
}  // namespace launchbench
