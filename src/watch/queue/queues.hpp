// The model of a GPU's queues: work starts when it has been launched, and what it depends on has
// ended. A launch blocks while its stream is full.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "watch/calls/call.hpp"
#include "watch/calls/markers.hpp"

namespace launchbench::watch {

inline constexpr Ns launch_latency = 3000;  // from a launch's return to its start on an idle GPU

// When each marker is reached. `Time` is a time, or something that sorts as one.
template <class Time>
class Progress {
 public:
  explicit Progress(Time long_ago) : long_ago_(long_ago), times_(Markers::count, long_ago) {}

  [[nodiscard]] Time operator[](Marker marker) const { return times_[marker]; }
  // When the call's work has nothing before it.
  [[nodiscard]] Time ready(const Call& call) const {
    return std::max(times_[call.stream], times_[call.after]);
  }

  void finish(const Call& work, Time done) {
    for (const Marker marker : {work.stream, work.also, marker::all_work}) {
      times_[marker] = std::max(times_[marker], done);
    }
    times_[marker::none] = long_ago_;
  }

  // For a call that is not work.
  void order(const Call& call) {
    if (call.effect == Effect::record) times_[call.stream] = times_[call.after];
    if (call.effect == Effect::await) finish(call, times_[call.after]);
  }

 private:
  Time long_ago_;
  std::vector<Time> times_;
};

// The ends of the work that is outstanding in each stream.
class Queues {
 public:
  explicit Queues(int limit) : limit_(static_cast<std::size_t>(limit)) {}

  [[nodiscard]] int limit() const { return static_cast<int>(limit_); }

  int depth(Marker stream, Ns now) {
    if (stream >= ends_.size()) ends_.resize(stream + 1U);
    std::deque<Ns>& ends = ends_[stream];
    while (!ends.empty() && ends.front() <= now) ends.pop_front();
    return static_cast<int>(ends.size());
  }

  // When the stream has room for one more.
  Ns room(Marker stream, Ns now) {
    return depth(stream, now) < limit() ? now : ends_[stream].front();
  }

  // After `depth` or `room`.
  void push(Marker stream, Ns done) {
    std::deque<Ns>& ends = ends_[stream];
    if (ends.size() == limit_) ends.pop_front();
    ends.push_back(done);
  }

 private:
  std::size_t limit_;
  std::vector<std::deque<Ns>> ends_;
};

}  // namespace launchbench::watch
