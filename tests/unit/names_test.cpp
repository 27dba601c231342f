#include "core/names.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/errors.hpp"
#include "launchbench/registry.hpp"

namespace launchbench {
namespace {

TEST(Names, TinyFractionsDoNotCollideAndOthersKeepTheirNames) {
  EXPECT_EQ(axis("x", 0.5), "/x:0.500000");
  EXPECT_EQ(axis("x", 0.1F), "/x:0.100000");
  EXPECT_EQ(axis("x", 1e-7), "/x:1e-07");
  EXPECT_EQ(axis("x", 0.1234567), "/x:0.123457");
}

TEST(Names, AxesAreNumbersOnlyWhereAllOfTheValueIs) {
  using Value = decltype(SweepValue::value);
  const auto axes = axes_of("depth/cub::sum/bytes:4096/scale:0.25x/rate:1e-07/x:inf");
  ASSERT_EQ(axes.size(), 4U);
  EXPECT_EQ(axes[0].first, "bytes");
  EXPECT_EQ(axes[0].second.value, Value(4096.0));
  EXPECT_EQ(axes[1].second.value, Value("0.25x"));
  EXPECT_EQ(axes[2].second.value, Value(1e-7));
  EXPECT_EQ(axes[3].second.value, Value("inf"));
}

TEST(Sweeps, EveryCombinationHasAName) {
  const auto points = points_of({{"n", {1'000'000, 0.25}}, {"kind", {"a", "b"}}});
  ASSERT_EQ(points.size(), 4U);
  EXPECT_EQ(points[1].suffix, "/n:1000000/kind:b");
  EXPECT_EQ(points[2].suffix, "/n:0.25/kind:a");
  EXPECT_EQ(points[2].point.number("n"), 0.25);
  EXPECT_EQ(points[3].point.text("kind"), "b");
  EXPECT_THROW((void)points[0].point.number("kind"), std::invalid_argument);
}

TEST(Sweeps, TextsAreKeptAsGiven) {
  const auto points = points_of({{"model", {"org/net:2"}}, {"id", {"007"}}, {"n", {7}}});
  const auto axes = axes_of("latency/step" + points.at(0).suffix, points.at(0).texts);
  using Value = decltype(SweepValue::value);
  ASSERT_EQ(axes.size(), 3U);
  EXPECT_EQ(axes[0].second.value, Value("org/net:2"));
  EXPECT_EQ(axes[1].second.value, Value("007"));
  EXPECT_EQ(axes[2].second.value, Value(7.0));
}

TEST(Sweeps, AxesThatCannotNameTheirRowsAreRefused) {
  const std::vector<std::vector<SweepAxis>> cases{
      {{"n", {}}},       {{"n", {1, 1.0}}},   {{"n", {"a/"}}},         {{"a:b", {1}}},
      {{"n", {1, "1"}}}, {{"n", {HUGE_VAL}}}, {{"n", {1}}, {"n", {2}}}};
  for (const auto& axes : cases) EXPECT_THROW(points_of(axes), UsageError);
}

}  // namespace
}  // namespace launchbench
