#include "measure/gates/stall_counter.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "device/nvtx.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// How things stood when the call returned.
struct Ending {
  std::size_t rolls = 0;
  Duration since_last_roll{};
  bool device_had_caught_up = false;
};

// A caller that a full queue blocks can take every slot that comes free. The next gate then gets in
// only behind its last launch, too late to hold a wait that follows. Such a wait still shows: the
// call queues nothing more, and returns just as the device has worked off the whole queue.
bool ends_in_an_unheld_wait(const std::vector<Segment>& segments, const Ending& ending) {
  if (ending.rolls == 0 || segments.size() != ending.rolls + 1) return false;
  // If a query got through, no launch was blocked: the stall was itself the wait, and is counted.
  const Segment& stalled = segments[ending.rolls - 1];
  return stalled.obstacle == Obstacle::full_queue && !stalled.query_got_through &&
         segments.back().is_empty() && ending.device_had_caught_up &&
         segments.back().held < ending.since_last_roll / 100;
}

}  // namespace

StallCounter::StallCounter(Device& device, GateMode mode, const Stop& stop)
    : relay_(device, mode, stop) {
  watcher_ = relay_.start_helper("launchbench watcher", [this] { return roll_if_stalled(); });
  relay_.calibrate();
}

Duration StallCounter::roll_if_stalled() {
  const std::uint64_t gate = relay_.shut_gate();
  // Until the device is at the gate, the caller may be waiting for work that was let through.
  if (!relay_.is_holding_calls() || !relay_.device_is_at(gate)) return 300us;
  if (!stalled_ || stalled_->first != gate) stalled_.emplace(gate, caller_);
  if (!stalled_->second.has_lasted(patience_)) {
    // A large step fills the queue many times before it comes to a wait.
    if (full_queues_waited_out_ > 0) relay_.roll(gate, Query::decides);
    return 300us;
  }
  nvtx::mark("host blocked");
  if (--rolls_left_ < 0) {
    relay_.open_without_rolling(gate);
  } else if (relay_.empty_run() >= 2) {
    relay_.roll_with_gap(gate);
  } else if (relay_.roll(gate, Query::first) == Obstacle::full_queue) {
    if (++full_queues_waited_out_ <= 16) ++rolls_left_;
  }
  return 100us;
}

CallStalls StallCounter::count(const std::function<void()>& call, Duration patience) {
  patience_ = patience;
  // Every wait costs the patience, so a call with very many is not counted to the end.
  const Duration affordable = std::clamp<Duration>(32 * patience, 300ms, 2100ms);
  rolls_left_ = static_cast<int>(affordable / patience);
  full_queues_waited_out_ = 0;
  CallStalls stalls;
  Ending ending;
  const Tally tally = relay_.hold([&] {
    const std::uint64_t first = relay_.shut_gate();
    const auto begin = Clock::now();
    call();
    const auto end = Clock::now();
    stalls.length = end - begin;
    const std::uint64_t last = relay_.shut_gate();
    if (last <= first) return;
    ending = {.rolls = last - first,
              .since_last_roll = end - relay_.shut_at(),
              .device_had_caught_up = relay_.device_comes_to(last, 20us)};
  });
  if (tally.timed_out) throw VoidSample("the gate timed out after 1 s");
  stalls.length -= full_queues_waited_out_.load() * patience;
  stalls.at_least = rolls_left_ < 0;
  stalls.polls = tally.has_gap();
  // The last segment ends with the call, and not with a stall.
  for (std::size_t i = 0; i + 1 < tally.segments.size(); ++i) {
    const Segment& segment = tally.segments[i];
    if (segment.obstacle != Obstacle::none && !segment.query_got_through) {
      stalls.held_up_a_query = true;
    }
    if (segment.obstacle == Obstacle::full_queue) {
      ++stalls.full_queues;
      if (segment.query_got_through) ++stalls.doubtful;
    } else if (i == 0 || segment.obstacle == Obstacle::driver_lock ||
               (segment.busy > 0ns && segment.unheld == 0ns)) {
      // A copy and then a synchronisation, with no work between them, are one wait.
      ++stalls.waits;
    }
  }
  stalls.ends_in_an_unheld_wait = ends_in_an_unheld_wait(tally.segments, ending);
  if (stalls.ends_in_an_unheld_wait) ++stalls.waits;
  return stalls;
}

}  // namespace launchbench
