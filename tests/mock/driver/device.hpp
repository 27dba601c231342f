// The simulated GPUs. Nothing runs: an operation's start and end are worked out from its length and
// from what it follows, on the host's monotonic clock. So a busy host changes no device time.
//
// One mutex guards everything, and each entry point holds it except while it waits.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace mock {

using Time = std::int64_t;  // ns
using Word = std::uint64_t;

inline constexpr Time gap_in_a_stream = 500;
inline constexpr Time gap_in_a_graph = 200;

Time now();

// An entry point returns the status of what it throws.
struct Failure : std::exception {
  explicit Failure(CUresult cause) : status(cause) {}
  CUresult status;
};
inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure(otherwise);
}

// A number from the environment.
long setting(const char* name, long otherwise);

struct Operation {
  Time length = 0;
  // Called once `length` has passed, and again until it gives the operation's end.
  std::function<std::optional<Time>(Time start, Time now)> finish{};
  bool touches_host = false;  // so it must proceed while the program makes no call
  bool takes_a_place = true;  // of those that the queue has
  Time gap = gap_in_a_stream;
  Time queued = 0;
};

// When a point in a stream was reached.
using Mark = std::shared_ptr<std::optional<Time>>;

struct Context;
struct Stream;

struct Capture {
  Stream* origin;
  CUstreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  bool is_invalid = false;
  std::vector<Operation> operations{};  // of all its streams, one after another
};

struct Stream {
  Context* context;
  unsigned flags = CU_STREAM_DEFAULT;
  std::deque<Operation> queue{};
  long places = 0;
  Time free_at = 0;
  Time earliest_end = 0;  // of all that is queued
  std::shared_ptr<Capture> capture{};
};

struct Context {
  CUdevice device;
  Word id;
  Stream legacy{this};
  std::vector<Stream*> streams{&legacy};
};

std::mutex& device_mutex();

// Ends what is due, and gives the time at which more may be.
Time advance();
// As it is: with no order between streams, no capture and no limit.
void enqueue(Stream& stream, Operation operation);
// Lets go of the mutex meanwhile.
void wait_until(const std::function<bool()>& is_done, Time not_before = 0);

// contexts.cpp
Context& current_context();
void synchronize(Context& context);

// streams.cpp
Stream& stream_of(CUstream handle);
// Captures it, or else queues it in order, and blocks while the queue is full.
void submit(Stream& stream, Operation operation);
void synchronize(Stream& stream);
Operation marking(const Mark& mark);
Operation awaiting(const Mark& mark);

// captures.cpp. Each spoils the capture that forbids the call, and fails.
void refuse_if_captured(const Stream& stream);
void refuse_beside_captures();
void refuse_legacy_stream(const Context& context);

// launches.cpp
Operation kernel_of(CUfunction function, void** parameters);

// kernels.cpp
Operation kernel_named(const char* name, void** parameters);

}  // namespace mock
