#pragma once

#include <optional>

#include "launchbench/resources.hpp"

namespace launchbench {

// The stream that is given, or else a new one.
class OwnOrBorrowed {
 public:
  explicit OwnOrBorrowed(std::optional<cudaStream_t> borrowed)
      : stream_(borrowed ? *borrowed : own_.emplace().get()) {}
  operator cudaStream_t() const { return stream_; }

 private:
  std::optional<Stream> own_;
  cudaStream_t stream_;
};

}  // namespace launchbench
