// Estimates how long work takes on one GPU, from the samples.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "watch/calls/call.hpp"

namespace launchbench::watch {

// What a graph changes on the device.
struct GraphGaps {
  Ns in_a_stream;
  Ns in_a_graph;
};

class Durations {
 public:
  // Later shapes take their site's time, or their kernel's.
  static constexpr std::size_t most_shapes = 1U << 16U;

  // Without the launch, it says nothing about other shapes.
  void learn(const Record& sample, const Record* launch, SiteId site);
  // Lets the samples that follow outweigh those so far.
  void age() { ++generation_; }

  // Takes a chunk's samples, in order of time, before any of them is learnt. Clocks change as a GPU
  // warms up, so work is timed by the samples nearest to it, where its shape has many.
  void survey(std::span<const Record* const> samples);

  // For work in order of time. Sets the call's estimate, its error, and whether it is timed.
  void estimate(const Record& work, Call& call);
  [[nodiscard]] GraphGaps gaps() const;
  [[nodiscard]] std::int64_t samples() const { return samples_; }

 private:
  struct Mean {
    double value = 0;
    double variance = 0;
    double weight = 0;
    int generation = 0;
  };
  using Means = std::unordered_map<std::uint64_t, Mean>;

  struct Series {
    std::vector<Ns> launched;
    std::vector<double> times;
    double usual = 0;
    double ceiling = 0;  // A sample above it was interrupted, and counts as a usual one.
    std::size_t passed = 0;
  };

  std::optional<double> nearby_mean(const Record& work);
  void add(Means& means, std::uint64_t key, double time) const;

  std::unordered_map<std::uint32_t, Series> nearby_;
  Means by_shape_;
  Means by_site_;
  Means by_subject_;
  std::array<std::optional<double>, 2> chains_;  // the least time for one of their kernels
  std::int64_t samples_ = 0;
  int generation_ = 0;
};

}  // namespace launchbench::watch
