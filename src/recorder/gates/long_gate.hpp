// The long gate: the device's time for any calls, as if the host were never late.
//
// The launching threads work it. The first launch in a stream shuts a gate there. Before a call
// that may wait, and before the queue can fill, each held stream gets its stamps and is let go.
#pragma once

#include <cuda.h>

#include "recorder/process.hpp"

namespace launchbench::recorder {

void begin_hold();
void end_hold();
void hold_stream(CUstream stream, GateForm form);
const Stretch* ended_stretches(std::size_t* count, bool* is_whole);

void release_held_work();
// For the monitor: the program may be waiting in a way that the recorder does not see.
void open_if_forgotten();

// Lives around a call that is made during a hold.
class HeldCall {
 public:
  [[gnu::noinline]] HeldCall(const Record& record, CUstream stream);
  [[gnu::noinline]] ~HeldCall();
  HeldCall(const HeldCall&) = delete;
  HeldCall& operator=(const HeldCall&) = delete;

 private:
  bool is_locked_ = false;
};

}  // namespace launchbench::recorder
