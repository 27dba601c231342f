// One replay for each change that is worth trying, beside one that changes nothing.
#pragma once

#include <map>
#include <span>

#include "watch/queue/replay.hpp"

namespace launchbench::watch {

struct Savings {
  Savings& operator+=(const Savings& other);
  // The time now over the time after the change. 1 for a change that was not tried.
  [[nodiscard]] double speedup(const Change& change) const;

  Ns unchanged = 0;
  std::map<Change, Ns> saved;
};

class Replays {
 public:
  // Removing a wait can save no more than its own time, so only the longest are tried.
  static constexpr std::size_t most_waits = 12;
  static constexpr std::size_t most_kernels = 3;

  explicit Replays(int queue_limit) : unchanged_(queue_limit) {}

  // Chooses the changes to try from now on, by what these calls spend their time on.
  void choose(std::span<const std::span<const Call>> parts, const Sites& sites);
  void play(std::span<const Call> calls, const Sites& sites, GraphGaps gaps, Savings& savings);

 private:
  Replay unchanged_;
  std::map<Change, Replay> changed_;
};

}  // namespace launchbench::watch
