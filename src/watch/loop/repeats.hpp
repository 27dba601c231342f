// Finds the sites that come again and again, with about the same amount of work between them.
#pragma once

#include <span>
#include <vector>

#include "watch/calls/call.hpp"

namespace launchbench::watch {

// A turn is the calls from one landmark to the next.
struct Turn {
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] std::span<const Call> of(std::span<const Call> calls) const {
    return calls.subspan(begin, end - begin);
  }
};

// What a turn begins with.
struct Landmark {
  [[nodiscard]] bool is_at(const Call& call) const {
    return call.site == site && call.holds_host && !call.is_elsewhere &&
           (call.follows_a_pause || !after_a_pause);
  }

  SiteId site;
  bool after_a_pause;  // as in a loop whose launches are all alike
};

struct Repeat {
  Landmark landmark;
  std::vector<Turn> turns;  // the regular ones
  std::int64_t work;        // operations in the median turn
  Ns usual_time;
  Ns time;    // in all its turns but those that set up
  Ns extent;  // the same with the irregular turns
  bool launches;
  bool trains;  // it has a backward pass, and other launches
  // These hold for most turns.
  bool meets_the_host;  // by a wait, a copy, a host function or a graph's launch
  bool sets_up;
  bool allocates;
};

// Whether it compiles, loads or captures, or launches something for the first time.
bool sets_up(const Call& call, const Sites& sites);

std::vector<Repeat> find_repeats(std::span<const Call> calls, const Sites& sites);

}  // namespace launchbench::watch
