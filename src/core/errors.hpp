// The exceptions that the library handles itself.
#pragma once

#include <stdexcept>
#include <string>

namespace launchbench {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Something outside the measurement, such as a pause of the process, spoilt this sample.
class VoidSample : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It was taken again and again. This is no VoidSample, so that tries don't multiply.
class StayedVoid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A child failed for want of something in the GPU or driver.
class MissingFeature : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr int tries_at_a_sample = 3;

// Takes it again while it is void.
template <class Take>
auto retaking(Take&& take) {
  for (int tries = 1;; ++tries) {
    try {
      return take();
    } catch (const VoidSample& cause) {
      if (tries == tries_at_a_sample) {
        throw StayedVoid(std::string(cause.what()) + " (three times in a row)");
      }
    }
  }
}

}  // namespace launchbench
