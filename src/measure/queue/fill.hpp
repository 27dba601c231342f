// Depth, on any queue that can be held.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/stop.hpp"
#include "launchbench/readings.hpp"

namespace launchbench {

class HeldQueue {
 public:
  virtual ~HeldQueue() = default;
  virtual void shut() = 0;
  // Makes the call with that number, and returns how long it took.
  virtual Duration submit(std::size_t number) = 0;
  // Called from another thread while submit is blocked.
  virtual void open() noexcept = 0;
  // Waits for all the work. Throws if the queue was shut, and not held until it was opened.
  virtual void drain() = 0;
};

struct Fill {
  std::size_t depth = 0;
  bool blocked = false;         // if not, the depth is a lower bound
  std::vector<Duration> calls;  // up to the limit and past it
};

// One trial: counts the calls that return while the queue is shut, up to a cap, and then makes that
// many more. A call that takes longer than the patience counts as blocked.
Fill fill(HeldQueue& queue, const Stop& stop, std::size_t cap, std::size_t calls_past_limit = 0,
          Duration patience = std::chrono::milliseconds(30));

struct Trials {
  std::size_t cap;
  int count = 3;
  std::size_t calls_past_limit = 128;  // in the last
  Duration patience = std::chrono::milliseconds(30);
  // If set, it first tries with this patience, and half the usual for the last trial. That stands
  // only if all the trials stop at the same call.
  std::optional<Duration> haste{};
  // A hasty warm-up trial that takes this long counts, if the next trial stops at the same call.
  Duration worth_sparing = std::chrono::milliseconds(20);
  Duration longest_repeated = Duration::max();  // a warm-up trial that takes longer is the only one
};

// Trials after a warm-up trial, with a patience that no call needs on an idle queue. Throws Skip
// where there is no such patience within the gate's deadline.
std::vector<Fill> run_trials(HeldQueue& queue, const Stop& stop, const Trials& plan);

}  // namespace launchbench
