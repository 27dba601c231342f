// One stretch of the host's time: a driver call, or a pause between two. The time from one to the
// next is dispatch: a framework's way to that call.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "watch/calls/sites.hpp"
#include "watch/causes.hpp"

namespace launchbench::watch {

inline constexpr Ns never = std::numeric_limits<Ns>::max() / 4;

// Names something that work can wait for: a stream, an event, or one of these.
using Marker = std::uint16_t;
namespace marker {
inline constexpr Marker none = 0;
inline constexpr Marker all_work = 1;
inline constexpr Marker legacy_stream = 2;
inline constexpr Marker blocking_streams = 3;  // and the legacy stream, which is ordered with them
}  // namespace marker

enum class Effect : std::uint8_t {
  none,
  work,    // runs in `stream`, once that and `after` have been reached
  record,  // `stream` is here an event, which becomes what `after` is now
  await,   // `stream` goes on only when `after` has been reached
};

struct Call {
  // On the host. Calls never overlap: one on a thread that launches nothing takes no time here.
  Ns dispatch = 0;  // before `begin`
  Ns begin = 0;
  Ns end = 0;
  Ns called = 0;  // these two are as recorded
  Ns returned = 0;
  Ns cost = 0;      // its time, less what it spent blocked by the device
  Ns overstay = 0;  // the part of a wait's cost that its return does not explain
  Ns early = 0;     // a wait returned so long before its marker was reached

  // On the device, with the gap to the next operation.
  Ns estimate = 0;     // from samples
  Ns run = 0;          // the same, made to agree with the waits
  Ns unexplained = 0;  // the part of `run` that only they show
  Ns earliest_done = -never;
  Ns most_unexplained = 0;  // with more than this, `earliest_done` is not believed
  Ns latest_done = never;
  Ns due = never;  // the same, if the work after it is to take its estimated time
  Ns done = 0;
  Ns alone = 0;               // by so much it outlasted all earlier work
  Ns head_start = 0;          // it was launched so long before the call's time here says
  float error = 0;            // of the estimate: one standard deviation
  std::int32_t gate = 0;      // the device's time for the gate around it, if it was a sample
  std::int32_t watching = 0;  // the part of `dispatch` that went into launching gates
  std::int32_t depth = 0;     // outstanding in its stream, with it

  SiteId site = 0;
  std::uint32_t place = 0;  // a number for a wait's place, from 1
  Marker stream = marker::none;
  Marker after = marker::none;
  Marker also = marker::none;     // which is reached no sooner than `stream`
  Marker awaited = marker::none;  // by the host
  Kind kind = Kind::unknown;
  Effect effect = Effect::none;
  Cause on_host = Cause::launches;  // what the GPU's idleness meanwhile is put down to
  Cause on_device = Cause::kernels;
  bool holds_host = true;  // false on a thread that launches nothing
  bool begins_a_wait = false;
  bool goes_on_pausing = false;  // at the same line of the user's as the pause before it
  bool follows_a_pause = false;  // which was not dispatch
  bool is_receiving = false;     // a pause in which the host sleeps until its input is delivered
  bool is_host_copy = false;
  bool is_upload = false;
  bool is_blocked = false;    // by a full queue
  bool is_timed = false;      // its estimate is from samples of the same kernel
  bool is_elsewhere = false;  // for another GPU
};

}  // namespace launchbench::watch
