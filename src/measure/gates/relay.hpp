// A line of gates of which the last is always shut, and the device's time between them.
//
//   stream   [gate 1] work work [gate 2] work [gate 3] ...
//                     |segment |         |seg.|
//
// To roll is to queue the next gate and only then open the one before. So work never runs until
// all of its segment is queued, and the host's speed is no part of a segment's time.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/stop.hpp"
#include "device/device.hpp"
#include "measure/gates/opener.hpp"

namespace launchbench {

// Whether the driver let the next gate be queued while the last was still shut. A lock looks like a
// full queue if the caller's next long kernel gets in before the gate does.
enum class Obstacle : std::uint8_t {
  none,
  full_queue,   // The device then had plenty to do, so nothing is lost.
  driver_lock,  // A call held it while it waited. The device idled until the gate got in.
};

// A query of the stream before a roll. A full queue holds it up, and a lock does not.
enum class Query : std::uint8_t {
  none,
  first,
  decides,  // If it gets through, there is no roll.
};

struct Segment {
  [[nodiscard]] bool is_empty() const { return busy == Duration::zero() && unheld == busy; }

  Duration held{};  // how long the device stood at the gate at its start
  Duration busy{};
  // For this long at its end no gate held the device, so work and idleness can't be told apart.
  Duration unheld{};
  Duration unheld_in_calls{};          // the part of that in which the calls could queue more
  bool ended_idle = false;             // and so `unheld` is left out of `busy`
  bool has_gap = false;                // that was left for a caller that seemed to poll
  Obstacle obstacle = Obstacle::none;  // that the gate at its end met
  bool query_got_through = false;      // while the gate at its start was still shut
};

// What the gates saw during some calls.
struct Tally {
  [[nodiscard]] Duration busy() const;
  // Of busy(), for calls whose work outlasts them by that much on an idle device.
  [[nodiscard]] Duration uncertainty(Duration outlasting) const;
  [[nodiscard]] bool met(Obstacle obstacle) const;
  [[nodiscard]] bool has_gap() const;

  std::vector<Segment> segments;
  Duration others_overran{};  // the most by which other streams outlasted a segment (witness mode)
  bool timed_out = false;
  bool interrupted = false;
  bool may_hide_work = false;  // Another process delayed the calibration, so segments read short.
};

class GateRelay {
 public:
  GateRelay(Device& device, GateMode mode, const Stop& stop);
  ~GateRelay();
  GateRelay(const GateRelay&) = delete;
  GateRelay& operator=(const GateRelay&) = delete;

  // Measures what an empty segment takes, which every segment's time is less. The device must be
  // idle. Until then, no segment is known to be empty.
  void calibrate();

  // These two are for the measuring thread.
  void shut();
  // Shuts it, waits until the device is held, makes the calls, opens it and waits for their work.
  Tally hold(const std::function<void()>& calls);

  // These are for any thread. Those that take a gate do nothing unless it is still the shut one.
  std::optional<Obstacle> roll(std::uint64_t gate, Query query = Query::none);
  // Rolls with a moment's gap, for a caller that polls until its stream is idle.
  void roll_with_gap(std::uint64_t gate);
  // For the rest of hold()'s calls, whose time is then unknown.
  void open_without_rolling(std::uint64_t gate) noexcept { line_.open(gate); }
  // Opens every gate, and waits for nothing.
  void release() noexcept;
  [[nodiscard]] std::uint64_t shut_gate() const { return shut_gate_; }  // or 0
  [[nodiscard]] Clock::time_point shut_at() const { return shut_at_; }
  [[nodiscard]] bool device_is_at(std::uint64_t gate) const;
  [[nodiscard]] bool device_comes_to(std::uint64_t gate, Duration within) const;
  // Whether hold() is making its calls.
  [[nodiscard]] bool is_holding_calls() const { return holding_calls_; }
  // How many segments in a row have been empty, if the device has caught up with the shut gate.
  int empty_run();

  // A thread that may roll. If `step` throws, the gates open, and hold() throws it again.
  // `step` runs until the thread is asked to end, and returns how long to sleep each time.
  std::jthread start_helper(std::string name, std::function<Duration()> step);
  void rethrow_helpers_error();

 private:
  void time_empty_segments();
  [[nodiscard]] bool calibration_was_delayed() const;
  std::optional<Obstacle> queue_next(Query query = Query::none);
  bool queue_one(Query query);
  void note(const GateTimes& gate, bool ends_a_segment);
  void collect();
  void await(const std::function<bool()>& ready);

  GateLine& line_;
  GateMode mode_;
  const Stop& stop_;
  ThreadId caller_ = ThreadId::of_this_thread();
  Duration timer_step_;
  Duration empty_{};
  Duration empty_noise_ = Duration::min();
  Duration empty_overrun_{};

  std::atomic<std::uint64_t> shut_gate_{0};
  std::atomic<Clock::time_point> shut_at_{};
  std::atomic<bool> holding_calls_{false};
  std::atomic<Clock::time_point> calls_ended_{};

  std::mutex mutex_;  // guards what follows, and the queuing of gates
  Tally tally_;
  std::uint64_t first_ = 0;
  std::size_t collected_ = 0;
  int empty_run_ = 0;
  std::exception_ptr error_;

  GateOpener opener_{line_, stop_};
};

}  // namespace launchbench
