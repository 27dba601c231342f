#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>

#include "measure/gates/relay.hpp"

namespace launchbench {

// Why one call stood still while the device was held.
struct CallStalls {
  int waits = 0;
  int full_queues = 0;
  int doubtful = 0;  // those of the full queues that did not hold up a query of the stream
  bool held_up_a_query = false;
  bool ends_in_an_unheld_wait = false;  // which is one of `waits`, and cost the call no time
  bool at_least = false;                // counting was given up part-way
  bool polls = false;                   // it went on only when its stream held no gate
  Duration length{};  // of the call, less the patience that its full queues cost it
};

// Holds the device for longer than a whole call takes when it is idle, and rolls only then. A host
// that is merely slow returns in that time. Each wait, and each full queue, needs one roll.
class StallCounter {
 public:
  StallCounter(Device& device, GateMode mode, const Stop& stop);

  // Call it from the thread that made this. Throws VoidSample if a gate timed out.
  CallStalls count(const std::function<void()>& call, Duration patience);

 private:
  Duration roll_if_stalled();

  GateRelay relay_;
  ThreadId caller_ = ThreadId::of_this_thread();
  std::atomic<Duration> patience_{};
  std::atomic<int> rolls_left_{0};
  std::atomic<int> full_queues_waited_out_{0};
  std::optional<std::pair<std::uint64_t, StallTimer>> stalled_;  // the watcher's own
  std::jthread watcher_;
};

}  // namespace launchbench
