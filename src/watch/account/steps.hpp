// A loop's steps, in blocks that grow, so that their number does not.
#pragma once

#include <array>
#include <vector>

#include "watch/causes.hpp"

namespace launchbench::watch {

struct StepBlock {
  StepBlock& operator+=(const StepBlock& other);

  std::int64_t steps = 0;
  Ns time = 0;
  Ns device = 0;
  std::int64_t launches = 0;
  std::int64_t waits = 0;
  std::int64_t allocations = 0;
  std::int64_t stalls = 0;               // steps in which the host slept until a loader delivered
  std::int64_t votes_for_on_demand = 0;  // less those against, from `Deliveries`
};

class Steps {
 public:
  static constexpr std::size_t most_blocks = 20;

  void add(const StepBlock& step, Ns begin);

  [[nodiscard]] const StepBlock& all() const { return all_; }
  // The fewest and the most of each count in one step.
  [[nodiscard]] const StepBlock& least() const { return least_; }
  [[nodiscard]] const StepBlock& most() const { return most_; }
  // The last may have fewer steps than the others.
  [[nodiscard]] const std::vector<StepBlock>& blocks() const { return blocks_; }
  [[nodiscard]] Ns begin() const { return begin_; }

 private:
  StepBlock all_;
  StepBlock least_;
  StepBlock most_;
  std::vector<StepBlock> blocks_;
  std::int64_t block_size_ = 1;
  Ns begin_ = 0;
};

}  // namespace launchbench::watch
