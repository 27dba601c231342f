// What launchbench asks of the recorder in its own process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "recorder/format.hpp"

namespace launchbench::recorder {

// Each is on for as long as anyone wants it.
enum class Feature : std::uint8_t {
  calls,
  stacks,
  times,       // of launches. Other calls always have theirs.
  samples,     // of launches behind short gates, and of pauses
  no_samples,  // which overrules that
};

// How a gate and its stamps are launched. A kernel belongs only in a stream where the program has
// kernels too: see gates/gate_graphs.hpp.
enum class GateForm : std::uint8_t { kernel, graph };

constexpr GateForm form_beside(Kind kind) {
  return kind == Kind::kernel ? GateForm::kernel : GateForm::graph;
}

// A stream's work between a long gate and the stamp that follows it. Times are the device's.
struct Stretch {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t empty;  // what a stretch with no work reads
  std::uint32_t work;   // how many launches, copies and memsets
  Id thread;            // that shut its gate
  std::uint8_t gpu;
  GateForm form;  // of its stamps
  bool begins_with_a_download;
  bool ends_with_a_download;
  bool follows_an_opening;  // of other gates in the same hold
  bool is_void;             // its gate timed out
  bool interrupted;         // another process had the GPU while its gate was shut
};

struct Api {
  // Maps the shared memory, or gives null. It wraps nothing.
  Shared* (*open)();
  // Wraps the driver, for good. Gives null, or why it could not.
  const char* (*attach)();
  // Null, or why calls may have passed unseen although the driver is wrapped.
  const char* (*blind_spot)();
  // The wrapper for one of the driver's functions, or else the same pointer.
  void* (*wrapper_of)(void* function);
  void (*want)(Feature feature, bool is_wanted);
  // Rises whenever a stream or a context is destroyed, recorded or not.
  std::uint32_t (*destructions)();

  // For a wait that the driver does not see. The first gives what the second takes.
  std::int64_t (*begin_wait)();
  void (*end_wait)(std::int64_t begin, const char* name);

  // Loads the gate's kernel in the current context, which may wait for the device.
  bool (*load_gate)();
  // Queues `chain_length` empty kernels, which are not recorded.
  bool (*launch_chain)(void* stream, bool as_graph);

  // The long gate. Between these two, a recorded call shuts a gate in its stream.
  void (*begin_hold)();
  void (*end_hold)();
  // Shuts one without such a call, and so needs no wrapping.
  void (*hold_stream)(void* stream, GateForm form);
  // The stretches of the last hold, or null while some have not ended. `is_whole` is false if any
  // work escaped them.
  const Stretch* (*stretches)(std::size_t* count, bool* is_whole);

  // Null, or a function whose address was on the heap when the driver was wrapped.
  const char* (*function_on_the_heap)();
  // Where this thread launched most of the process's first kernels, if that may be used, or null.
  void* (*usual_stream)();
};

// This copy of the recorder.
extern const Api own_api;

// A preloaded recorder exports a function of this name that gives its Api, which is then the one to
// use. The name changes with Api and Shared.
inline constexpr const char* preloaded_api = "launchbench_recorder_2";

inline constexpr const char* preloaded_file = "launchbench-recorder.so";

// What a process sends to its watcher, with the descriptor of its Shared.
struct Greeting {
  std::int64_t start;              // on CLOCK_MONOTONIC
  std::array<char, 4096> command;  // as in /proc/PID/cmdline
};

// The variable in which `launchbench watch` names its socket.
inline constexpr const char* watcher_variable = "LAUNCHBENCH_WATCHER";

}  // namespace launchbench::recorder
