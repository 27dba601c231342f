// Readings of the recorder's running estimate of its own cost, which thin out as the run goes on.
#pragma once

#include <algorithm>
#include <vector>

#include "watch/causes.hpp"

namespace launchbench::watch {

class Costs {
 public:
  static constexpr std::size_t most_readings = 4096;

  void add(Ns time, Ns cost) {
    // The last reading is always the newest.
    const std::size_t size = readings_.size();
    if (size >= 2 && readings_[size - 1].time - readings_[size - 2].time < spacing_)
      readings_.pop_back();
    readings_.push_back({time, cost});
    if (readings_.size() < most_readings) return;
    for (std::size_t i = 0; i < most_readings / 2; ++i) readings_[i] = readings_[2 * i];
    readings_.resize(most_readings / 2);
    spacing_ *= 2;
  }

  // Its share of the time from the last reading before `begin` to the first after `end`.
  [[nodiscard]] double share(Ns begin, Ns end) const {
    if (readings_.empty()) return 0;
    const auto first = std::ranges::upper_bound(readings_.begin() + 1, readings_.end(), begin, {},
                                                &Reading::time) -
                       1;
    const auto last =
        std::ranges::lower_bound(readings_.begin(), readings_.end() - 1, end, {}, &Reading::time);
    const auto time = static_cast<double>(std::max<Ns>(last->time - first->time, 1));
    return std::clamp(static_cast<double>(last->cost - first->cost) / time, 0.0, 1.0);
  }

 private:
  struct Reading {
    Ns time;
    Ns cost;
  };

  std::vector<Reading> readings_;
  Ns spacing_ = 10'000'000;
};

}  // namespace launchbench::watch
