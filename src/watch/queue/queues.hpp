// The model of a GPU's queues: work starts when it has been launched, and what it depends on has
// ended. A launch blocks while its stream is full.
#pragma once

#include <algorithm>
#include <vector>

#include "watch/calls/call.hpp"
#include "watch/calls/markers.hpp"

namespace launchbench::watch {

inline constexpr Ns launch_latency = 3000;  // from a launch's return to its start on an idle GPU

// When each marker is reached. `Time` is a time, or something that sorts as one.
template <class Time>
class Progress {
 public:
  explicit Progress(Time long_ago) : times_(Markers::count, long_ago) {}

  [[nodiscard]] Time operator[](Marker marker) const { return times_[marker]; }
  // When the call's work has nothing before it.
  [[nodiscard]] Time ready(const Call& call) const {
    return std::max(times_[call.stream], times_[call.after]);
  }

  void finish(const Call& work, Time done) {
    reach(work.stream, done);
    reach(marker::all_work, done);
    if (work.also != marker::none) reach(work.also, done);
  }

  // For a call that is not work.
  void order(const Call& call) {
    if (call.effect == Effect::record) times_[call.stream] = times_[call.after];
    if (call.effect == Effect::await) finish(call, times_[call.after]);
  }

 private:
  void reach(Marker marker, Time time) { times_[marker] = std::max(times_[marker], time); }

  std::vector<Time> times_;
};

// The ends of the last work in each stream, as many as a queue holds.
class Queues {
 public:
  explicit Queues(int limit) : limit_(static_cast<std::size_t>(limit)) {}

  [[nodiscard]] int limit() const { return static_cast<int>(limit_); }

  // When the stream has room for one more.
  Ns room(Marker stream) {
    const Ring& ring = ring_of(stream);
    return ring.ends.size() < limit_ ? -never : ring.ends[ring.next];
  }

  // The time must not go back.
  int depth(Marker stream, Ns now) {
    Ring& ring = ring_of(stream);
    const auto oldest = [&] {
      return ring.next + (ring.next < ring.outstanding ? limit_ : 0) - ring.outstanding;
    };
    while (ring.outstanding > 0 && ring.ends[oldest()] <= now) --ring.outstanding;
    return static_cast<int>(ring.outstanding);
  }

  void push(Marker stream, Ns done) {
    Ring& ring = ring_of(stream);
    if (ring.ends.size() < limit_) ring.ends.emplace_back();
    ring.ends[ring.next] = done;
    ring.next = ring.next + 1 < limit_ ? ring.next + 1 : 0;
    ring.outstanding = std::min(ring.outstanding + 1, limit_);
  }

 private:
  struct Ring {
    std::vector<Ns> ends;
    std::size_t next = 0;
    std::size_t outstanding = 0;
  };

  Ring& ring_of(Marker stream) {
    if (stream >= rings_.size()) rings_.resize(stream + 1U);
    return rings_[stream];
  }

  std::size_t limit_;
  std::vector<Ring> rings_;
};

}  // namespace launchbench::watch
