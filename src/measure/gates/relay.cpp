#include "measure/gates/relay.hpp"

#include <algorithm>
#include <cmath>

#include "core/clock_fit.hpp"
#include "core/pairing.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

bool comes_true_within(Duration limit, const std::function<bool()>& condition) {
  for (const auto begin = Clock::now(); Clock::now() - begin < limit;) {
    if (condition()) return true;
  }
  return condition();
}

}  // namespace

Duration Tally::busy() const {
  Duration sum{};
  for (const Segment& segment : segments) sum += segment.busy;
  return sum;
}

Duration Tally::uncertainty(Duration outlasting) const {
  Duration sum{};
  for (const Segment& each : segments)
    sum += std::min(each.unheld, each.unheld_in_calls + outlasting);
  return sum;
}

bool Tally::met(Obstacle obstacle) const {
  return std::ranges::count(segments, obstacle, &Segment::obstacle) > 0;
}

bool Tally::has_gap() const { return std::ranges::any_of(segments, &Segment::has_gap); }

GateRelay::GateRelay(Device& device, GateMode mode, const Stop& stop)
    : line_(device.gates()), mode_(mode), stop_(stop), timer_step_(device.timer_step()) {}

GateRelay::~GateRelay() { release(); }

void GateRelay::calibrate() {
  time_empty_segments();
  for (int tries = 1; tries < 3 && calibration_was_delayed(); ++tries) time_empty_segments();
}

// An empty segment takes some microseconds, unless another process has its turn in it.
bool GateRelay::calibration_was_delayed() const { return empty_ > 200us; }

void GateRelay::time_empty_segments() {
  {
    const std::scoped_lock lock(mutex_);
    empty_ = empty_overrun_ = {};
    empty_noise_ = Duration::min();
  }
  std::vector<double> times;
  std::vector<double> overruns;
  for (int i = -2; i < 9; ++i) {
    const Tally tally = hold([] {});
    if (i < 0) continue;
    times.push_back(tally.segments.back().busy.count());
    overruns.push_back(tally.others_overran.count());
  }
  std::ranges::sort(times);
  const Duration spread(quantile(times, 0.8) - quantile(times, 0.2));
  const std::scoped_lock lock(mutex_);
  empty_ = Duration(timer_step_ > 100ns ? typical_time(times) : median(times));
  // The shortest kernel takes over a microsecond. Without this, a host that pauses for a hundred
  // segments would add a hundred times the error of `empty_`.
  empty_noise_ = std::max(std::clamp<Duration>(2 * spread, 500ns, 1us), timer_step_);
  empty_overrun_ = Duration(median(overruns));
}

bool GateRelay::device_is_at(std::uint64_t gate) const { return line_.entry(gate).has_value(); }

bool GateRelay::device_comes_to(std::uint64_t gate, Duration within) const {
  return comes_true_within(within, [&] { return device_is_at(gate); });
}

void GateRelay::shut() {
  const std::scoped_lock lock(mutex_);
  tally_ = {};
  tally_.may_hide_work = calibration_was_delayed();
  collected_ = 0;
  empty_run_ = 0;
  first_ = line_.next();
  try {
    line_.queue(mode_);
  } catch (...) {
    line_.open(first_);
    throw;
  }
  shut_at_ = Clock::now();
  shut_gate_ = first_;
}

// Returns whether the new gate is still shut.
bool GateRelay::queue_one(Query query) {
  const std::uint64_t last = shut_gate_;
  const auto time_without_a_cpu = [&] {
    if (query != Query::first) return Duration();
    return caller_.time_without_a_cpu() + ThreadId::of_this_thread().time_without_a_cpu();
  };
  const Duration delayed_before = time_without_a_cpu();
  opener_.begin_queuing(last);
  if (query != Query::none) line_.flush();
  const bool query_got_through = query != Query::none && !opener_.has_opened();
  if (query == Query::decides && query_got_through && opener_.withdraw()) return true;
  bool only_a_lock_fits = query == Query::first && query_got_through;
  if (only_a_lock_fits && mode_ != GateMode::stream) {
    line_.try_the_lock();
    only_a_lock_fits = opener_.has_opened();
  }
  line_.queue(mode_);
  const auto [opened, waking] = opener_.end_queuing();
  line_.open(last);
  const auto now = Clock::now();
  shut_at_ = now;
  shut_gate_ = last + 1;
  Segment& segment = tally_.segments.emplace_back();
  segment.query_got_through = query_got_through;
  if (opened == 0) return true;
  const Duration after_calls = holding_calls_ ? Duration() : now - calls_ended_.load();
  segment.unheld = waking;
  segment.unheld_in_calls = std::max<Duration>(waking - after_calls, 0ns);
  segment.ended_idle = device_comes_to(last + 1, 30us);
  // A full queue takes a new gate as soon as it has room, and is then still nearly full, unless it
  // drained while one of the two threads was kept off the CPU.
  const bool was_locked = query != Query::decides && device_comes_to(last + 1, 170us) &&
                          (only_a_lock_fits || time_without_a_cpu() - delayed_before < 300us);
  segment.obstacle = was_locked ? Obstacle::driver_lock : Obstacle::full_queue;
  return opened == last;
}

std::optional<Obstacle> GateRelay::queue_next(Query query) {
  const std::size_t first_new = tally_.segments.size();
  for (bool is_shut = queue_one(query); !is_shut;) {
    // The new gate had to be opened too, and holds nothing.
    const auto since = Clock::now();
    is_shut = queue_one(Query::none);
    Segment& next = tally_.segments.back();
    next.unheld_in_calls = next.unheld = std::max<Duration>(Clock::now() - since, 100us);
  }
  if (tally_.segments.size() == first_new) return std::nullopt;
  return tally_.segments[first_new].obstacle;
}

std::optional<Obstacle> GateRelay::roll(std::uint64_t gate, Query query) {
  const std::scoped_lock lock(mutex_);
  if (gate == 0 || gate != shut_gate_) return std::nullopt;
  collect();
  // The device is then so far behind that it loses nothing by this gate's staying shut a while.
  if (tally_.segments.size() - collected_ + 2 >= GateLine::capacity) return std::nullopt;
  return queue_next(query);
}

void GateRelay::roll_with_gap(std::uint64_t gate) {
  const std::scoped_lock lock(mutex_);
  if (gate == 0 || gate != shut_gate_) return;
  line_.open(gate);
  comes_true_within(10ms, [&] { return line_.times(gate).has_value(); });
  const auto opened = Clock::now();
  std::this_thread::sleep_for(20us);
  queue_next();
  Segment& segment = tally_.segments.back();
  segment.unheld_in_calls = segment.unheld = Clock::now() - opened + 10us;
  segment.ended_idle = true;
  segment.has_gap = true;
}

void GateRelay::collect() {
  for (; collected_ < tally_.segments.size(); ++collected_) {
    const auto before = line_.times(first_ + collected_);
    const auto end = line_.entry(first_ + collected_ + 1);
    if (!before || !end) return;
    Segment& segment = tally_.segments[collected_];
    segment.held = device_elapsed(before->entry, before->exit);
    segment.busy = device_elapsed(before->exit, *end) - empty_;
    if (segment.ended_idle) segment.busy -= segment.unheld;
    if (segment.busy < empty_noise_) {
      // A call that locked the driver was waiting for something, however short.
      segment.busy = segment.obstacle == Obstacle::driver_lock ? 1us : 0us;
    }
    empty_run_ = segment.is_empty() ? empty_run_ + 1 : 0;
    note(*before, collected_ > 0);
  }
}

void GateRelay::note(const GateTimes& gate, bool ends_a_segment) {
  tally_.timed_out = tally_.timed_out || gate.timed_out;
  tally_.interrupted = tally_.interrupted || gate.interrupted;
  if (mode_ != GateMode::witness || !ends_a_segment || calibration_was_delayed()) return;
  tally_.others_overran = std::max(tally_.others_overran,
                                   device_elapsed(gate.entry, gate.others_ended) - empty_overrun_);
}

int GateRelay::empty_run() {
  const std::scoped_lock lock(mutex_);
  collect();
  return collected_ == tally_.segments.size() ? empty_run_ : 0;
}

void GateRelay::await(const std::function<bool()>& ready) {
  for (int waits = 1; !comes_true_within(200us, ready); ++waits) {
    line_.flush();
    if (waits % 50 == 0) stop_.check();
  }
}

Tally GateRelay::hold(const std::function<void()>& calls) {
  try {
    shut();
    await([&] { return device_is_at(first_); });
    shut_at_ = Clock::now();
    holding_calls_ = true;
    calls();
    calls_ended_ = Clock::now();
    holding_calls_ = false;
    std::unique_lock lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    queue_next();
    const std::uint64_t last = shut_gate_.exchange(0);
    line_.open(last);
    lock.unlock();
    std::optional<GateTimes> times;
    await([&] { return (times = line_.times(last)).has_value(); });
    stop_.check();
    lock.lock();
    collect();
    note(times.value_or(GateTimes{}), true);
    return tally_;
  } catch (...) {
    release();
    throw;
  }
}

void GateRelay::release() noexcept {
  line_.open(shut_gate_);  // frees a thread that holds the lock while it queues the next
  const std::scoped_lock lock(mutex_);
  line_.open(line_.next() - 1);
  holding_calls_ = false;
  opener_.end_queuing();
  shut_gate_ = 0;
}

std::jthread GateRelay::start_helper(std::string name, std::function<Duration()> step) {
  return std::jthread(
      [this, name = std::move(name), step = std::move(step)](const std::stop_token& end) {
        try {
          nvtx::name_thread(name);
          line_.adopt_thread();
          while (sleep_unless_ended(end, step())) {
          }
        } catch (...) {
          {
            const std::scoped_lock lock(mutex_);
            error_ = std::current_exception();
          }
          do {
            release();
          } while (sleep_unless_ended(end, 1ms));
        }
      });
}

void GateRelay::rethrow_helpers_error() {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
}

}  // namespace launchbench
