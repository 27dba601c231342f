// GoogleTest, as clang-tidy reads it. Each real EXPECT splits the analyzer's path several ways,
// inside GoogleTest, so that it used up its budget within a few lines of a test. These evaluate
// the same arguments, and then go on whatever the outcome, as the real ones do.
#pragma once

#include_next <gtest/gtest.h>

namespace testing {

struct Remark {
  template <class Text>
  const Remark& operator<<(const Text&) const {
    return *this;
  }
};

template <class... Values>
Remark expect(const Values&...);

}  // namespace testing

#undef EXPECT_PRED_FORMAT2
#undef EXPECT_PRED_FORMAT3
#undef EXPECT_TRUE
#undef EXPECT_FALSE
#define EXPECT_PRED_FORMAT2(format, a, b) ::testing::expect(a, b)
#define EXPECT_PRED_FORMAT3(format, a, b, c) ::testing::expect(a, b, c)
#define EXPECT_TRUE(condition) ::testing::expect(static_cast<bool>(condition))
#define EXPECT_FALSE(condition) ::testing::expect(static_cast<bool>(condition))
