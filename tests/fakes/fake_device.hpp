// Streams with a real limit and real waits. Each item's start and end are worked out from when it
// was queued and what it waits for, so the device's times are exact however the host is scheduled.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "device/device.hpp"
#include "os/stall.hpp"

namespace launchbench {

class FakeDevice final : public Device, private GateLine {
 public:
  static constexpr std::size_t given = 0, other = 1, legacy = 2;
  static constexpr std::int64_t gap_ns = 2000;

  // An operation is a function that launches and waits through the calls below.
  class Work final : public Workload {
   public:
    Work(FakeDevice& device, std::function<void()> body)
        : device_(device), body_(std::move(body)) {}
    RoundTrip call(int count) override {
      RoundTrip trip{Clock::now(), {}, {}};
      for (int i = 0; i < count; ++i) body_();
      trip.returned = Clock::now();
      return trip;
    }
    RoundTrip round_trip(int count) override {
      RoundTrip trip = call(count);
      device_.wait(Scope::stream);
      trip.completed = Clock::now();
      return trip;
    }
    [[nodiscard]] bool has_set_up() const override { return static_cast<bool>(before_each); }
    void set_up() override { before_each(); }

    std::function<void()> before_each;

   private:
    FakeDevice& device_;
    std::function<void()> body_;
  };

  void launch(std::chrono::nanoseconds length, std::size_t stream = given) {
    push(stream, {.length = length.count() + (has_witness_ ? wider_gap_ns : 0)});
  }
  // Launches, and leaves no slot for a gate until the last is queued and `then_wait` has begun.
  void launch_taking_every_slot(int count, std::chrono::nanoseconds length, bool then_wait) {
    std::unique_lock lock(slots_);
    for (int i = 0; i < count; ++i) launch(length);
    const Items items = tails({given});
    lock.unlock();
    while (then_wait && !have_ended(items)) pause();
  }
  // Waits for the stream, and keeps every other thread from queuing meanwhile.
  void wait_holding_the_lock(std::optional<std::chrono::nanoseconds> then_launch = std::nullopt) {
    const std::scoped_lock lock(driver_lock_);
    wait(Scope::stream);
    if (then_launch) launch(*then_launch);
  }
  bool is_idle(std::size_t stream = given) {
    const std::scoped_lock lock(mutex_);
    advance();
    const auto& queue = outstanding_.at(stream);
    return queue.empty() || is_past(queue.back()->end);
  }
  bool has_shut_gate() {
    const std::scoped_lock lock(mutex_);
    return opened_.size() < gates_.size();
  }

  std::size_t depth = 1000;
  bool new_driver = true;
  bool full_queue_holds_up_a_query = true;
  std::int64_t wider_gap_ns = 0;  // is added to each kernel, while the last gate has a witness
  int time_slice_every = 0;       // another process delays one item in this many by 2 ms
  std::int64_t empty_segment_delay_ns = 0;  // of a gate that follows a gate
  int empty_segments_to_delay = 0;
  Duration reported_step{1};
  std::atomic<int> timeouts_to_come{0};
  int l2_emptied = 0;

  bool has_gates() override { return true; }
  bool has_context_gates() override { return new_driver; }
  GateLine& gates() override { return *this; }
  Duration timer_step() override { return reported_step; }
  void wait(Scope scope) override {
    const Items items = tails_of(scope);
    while (!have_ended(items)) pause();
  }
  void mark(Scope scope) override { marked_ = tails_of(scope); }
  bool is_done() override { return have_ended(marked_); }
  bool default_stream_is_busy() override { return !is_idle(legacy); }
  void record_before(Scope scope) override {
    before_ = push(given, {});
    if (scope == Scope::context) hold_context(before_);
  }
  void record_after(Scope scope) override { after_ = push(given, {.after = tails_of(scope)}); }
  Duration elapsed() override {
    while (!have_ended({after_})) pause();
    return Duration(static_cast<double>(after_->start.value_or(0) - before_->end.value_or(0)));
  }
  Workload& empty_launch(Scope scope) override { return scope == Scope::stream ? plain_ : side_; }
  void empty_l2() override {
    ++l2_emptied;
    launch(std::chrono::microseconds(50));
  }

 private:
  struct Item;
  using Items = std::vector<std::shared_ptr<Item>>;
  struct Item {
    std::int64_t length = 0;
    std::size_t gate = 0;
    Items after{};
    std::shared_ptr<Item> witness{};
    std::int64_t queued = 0;
    std::int64_t delay = 0;
    std::optional<std::int64_t> start{};
    std::optional<std::int64_t> end{};
    bool timed_out = false;
  };

  // A spin would often lose its CPU while it holds the mutex, and sleep_for() would look like
  // sleep().
  static void pause() { sleep_unless_ended({}, std::chrono::microseconds(10)); }
  static std::int64_t now() { return Clock::now().time_since_epoch().count(); }
  static bool is_past(std::optional<std::int64_t> time) { return time && *time <= now(); }

  bool settle(Item& item) const {
    if (!item.start) {
      std::int64_t start = item.queued;
      for (const auto& earlier : item.after) {
        if (!earlier->end) return false;
        start = std::max(start, *earlier->end);
      }
      item.start = start + gap_ns + item.delay;
      item.after.clear();
    }
    if (item.gate == 0) {
      item.end = *item.start + item.length;
    } else if (item.gate <= opened_.size() && (!item.witness || item.witness->end)) {
      item.end = std::max(
          {*item.start, opened_[item.gate - 1], item.witness ? item.witness->end.value_or(0) : 0});
    } else if (now() > *item.start + 1'000'000'000) {
      item.end = now();
      item.timed_out = true;
    }
    return item.end.has_value();
  }

  void advance() const {
    for (bool moved = true; moved;) {
      moved = false;
      for (auto& stream : unsettled_) {
        for (; !stream.empty() && settle(*stream.front()); moved = true) stream.pop_front();
      }
    }
  }

  std::shared_ptr<Item> push(std::size_t stream, Item made) {
    for (;; pause()) {
      const std::scoped_lock lock(driver_lock_, mutex_);
      advance();
      auto& queue = outstanding_.at(stream);
      while (!queue.empty() && is_past(queue.front()->end)) queue.pop_front();
      if (queue.size() >= depth) continue;
      auto item = std::make_shared<Item>(std::move(made));
      item->queued = now();
      if (time_slice_every > 0 && ++pushed_ % time_slice_every == 0) item->queued += 2'000'000;
      if (item->gate != 0 && !queue.empty() && queue.back()->gate != 0 &&
          empty_segments_to_delay-- > 0) {
        item->delay = empty_segment_delay_ns;
      }
      if (!queue.empty()) item->after.push_back(queue.back());
      if (context_hold_) item->after.push_back(context_hold_);
      if (item->gate != 0) gates_.push_back(item);
      queue.push_back(item);
      unsettled_.at(stream).push_back(item);
      return item;
    }
  }

  bool is_full() {
    const std::scoped_lock lock(mutex_);
    advance();
    const auto is_queued = [](const auto& item) { return !is_past(item->end); };
    return std::cmp_greater_equal(std::ranges::count_if(outstanding_[given], is_queued), depth);
  }
  void hold_context(std::shared_ptr<Item> item) {
    const std::scoped_lock lock(mutex_);
    context_hold_ = std::move(item);
  }
  Items tails(std::initializer_list<std::size_t> streams) {
    const std::scoped_lock lock(mutex_);
    Items items;
    for (const std::size_t stream : streams) {
      if (!outstanding_.at(stream).empty()) items.push_back(outstanding_.at(stream).back());
    }
    return items;
  }
  Items tails_of(Scope scope) {
    return scope == Scope::stream ? tails({given}) : tails({given, other, legacy});
  }
  bool have_ended(const Items& items) {
    const std::scoped_lock lock(mutex_);
    advance();
    return std::ranges::all_of(items, [](const auto& item) { return is_past(item->end); });
  }

  [[nodiscard]] std::uint64_t next() const override {
    const std::scoped_lock lock(mutex_);
    return gates_.size() + 1;
  }
  void queue(GateMode mode) override {
    // Across the context a gate is several calls. This fake lets no launch slip between them.
    const std::scoped_lock lock(slots_, driver_lock_);
    Item gate{.gate = next()};
    has_witness_ = mode == GateMode::witness;
    if (mode == GateMode::context) gate.after = tails_of(Scope::context);
    if (mode == GateMode::witness) gate.witness = push(3, {.after = tails_of(Scope::context)});
    gate.timed_out = timeouts_to_come > 0;
    if (gate.timed_out) --timeouts_to_come;
    const auto queued = push(given, std::move(gate));
    if (mode != GateMode::stream) hold_context(queued);
  }
  void open(std::uint64_t number) noexcept override {
    const std::scoped_lock lock(mutex_);
    advance();
    if (number > opened_.size()) opened_.resize(number, now());
  }
  [[nodiscard]] std::optional<std::uint64_t> entry(std::uint64_t number) const override {
    const std::scoped_lock lock(mutex_);
    advance();
    if (number == 0 || number > gates_.size()) return std::nullopt;
    const auto start = gates_[number - 1]->start;
    return is_past(start) ? std::optional<std::uint64_t>(start) : std::nullopt;
  }
  [[nodiscard]] std::optional<GateTimes> times(std::uint64_t number) const override {
    if (!entry(number)) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    const Item& gate = *gates_[number - 1];
    if (!is_past(gate.end)) return std::nullopt;
    const auto stamp = [](auto time) { return static_cast<std::uint64_t>(time.value_or(0)); };
    return GateTimes{.entry = stamp(gate.start),
                     .exit = stamp(gate.end),
                     .others_ended = stamp(gate.witness ? gate.witness->start : gate.end),
                     .timed_out = gate.timed_out,
                     .interrupted = time_slice_every > 0};
  }
  void flush() override {
    while (full_queue_holds_up_a_query && is_full()) pause();
  }
  void try_the_lock() override { const std::scoped_lock lock(driver_lock_); }
  void adopt_thread() override {}

  mutable std::mutex mutex_;
  std::mutex slots_;
  std::recursive_mutex driver_lock_;
  std::array<std::deque<std::shared_ptr<Item>>, 4> outstanding_;  // the last is the witness's
  mutable std::array<std::deque<std::shared_ptr<Item>>, 4> unsettled_;
  Items gates_;
  std::vector<std::int64_t> opened_;
  std::shared_ptr<Item> context_hold_;
  std::shared_ptr<Item> before_;
  std::shared_ptr<Item> after_;
  Items marked_;
  std::atomic<bool> has_witness_{false};
  int pushed_ = 0;
  Work plain_{*this, [this] { launch({}); }};
  Work side_{*this, [this] { launch({}, other); }};
};

}  // namespace launchbench
