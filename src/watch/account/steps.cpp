#include "watch/account/steps.hpp"

#include <algorithm>

namespace launchbench::watch {

StepBlock& StepBlock::operator+=(const StepBlock& other) {
  steps += other.steps;
  time += other.time;
  device += other.device;
  launches += other.launches;
  waits += other.waits;
  allocations += other.allocations;
  stalls += other.stalls;
  votes_for_on_demand += other.votes_for_on_demand;
  return *this;
}

void Steps::add(const StepBlock& step, Ns begin) {
  if (all_.steps == 0) {
    begin_ = begin;
    least_ = most_ = step;
  }
  all_ += step;
  for (const auto count : {&StepBlock::launches, &StepBlock::waits, &StepBlock::allocations}) {
    least_.*count = std::min(least_.*count, step.*count);
    most_.*count = std::max(most_.*count, step.*count);
  }
  if (blocks_.size() == most_blocks && blocks_.back().steps == block_size_) {
    for (std::size_t i = 0; i < most_blocks / 2; ++i) {
      blocks_[i] = StepBlock(blocks_[2 * i]) += blocks_[(2 * i) + 1];
    }
    blocks_.resize(most_blocks / 2);
    block_size_ *= 2;
  }
  if (blocks_.empty() || blocks_.back().steps == block_size_) blocks_.emplace_back();
  blocks_.back() += step;
}

}  // namespace launchbench::watch
