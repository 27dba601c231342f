// All that the meter's logic asks of a GPU, so that it can be tested without one.
#pragma once

#include <cstdint>
#include <optional>

#include "launchbench/operation.hpp"
#include "launchbench/readings.hpp"

namespace launchbench {

// Where work is waited for and timed.
enum class Scope : std::uint8_t {
  stream,  // the meter's
  // Also in the one stream where a library computes. JAX follows each computation with a host
  // function in another, so the whole context ends only once the host has woken up and run that.
  library,
  context,  // in every stream
};

// What is measured, bound to the meter's stream.
class Workload {
 public:
  virtual ~Workload() = default;
  // Calls it that many times. `completed` is left unset.
  virtual RoundTrip call(int count) = 0;
  // The same, and then waits for the stream, with nothing else between the clock reads.
  virtual RoundTrip round_trip(int count) = 0;
  // Whether set_up() must run, untimed, before every call.
  [[nodiscard]] virtual bool has_set_up() const { return false; }
  virtual void set_up() {}
};

enum class GateMode : std::uint8_t {
  stream,   // A gate holds the meter's stream, and begins when that stream's earlier work ends.
  library,  // It holds every stream, and begins when the library's stream's earlier work ends too.
  context,  // It holds every stream, and begins when all earlier work ends.
  witness,  // It holds every stream, begins as in `stream`, and notes when all earlier work ends.
};

// One gate's own readings of the device's clock.
struct GateTimes {
  std::uint64_t entry = 0;
  std::uint64_t exit = 0;
  std::uint64_t others_ended = 0;  // in GateMode::witness
  bool timed_out = false;
  bool interrupted = false;  // another process had the GPU while it spun
};

// Gates that are numbered in the order in which they were queued.
class GateLine {
 public:
  // The most that may be queued and not yet read by times().
  static constexpr std::uint64_t capacity = 256;

  virtual ~GateLine() = default;
  // The number that the next one gets.
  [[nodiscard]] virtual std::uint64_t next() const = 0;
  // Queues it, shut. This can block like any launch.
  virtual void queue(GateMode mode) = 0;
  // Opens it and all before it, queued or not. A plain store, so it can free a blocked thread.
  virtual void open(std::uint64_t number) noexcept = 0;
  // These two make no CUDA call either. They are empty until the gate has begun, and has ended.
  [[nodiscard]] virtual std::optional<std::uint64_t> entry(std::uint64_t number) const = 0;
  [[nodiscard]] virtual std::optional<GateTimes> times(std::uint64_t number) const = 0;
  // Makes the driver send on what it has batched, and throws if a kernel has failed.
  virtual void flush() = 0;
  // A call that a lock on the meter's stream or on the driver holds up, and that another stream's
  // full queue does not.
  virtual void try_the_lock() = 0;
  // Lets the calling thread queue gates.
  virtual void adopt_thread() = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  // Whether gates can hold a stream at all, and whether they can hold the whole context.
  [[nodiscard]] virtual bool has_gates() = 0;
  [[nodiscard]] virtual bool has_context_gates() = 0;
  [[nodiscard]] virtual bool has_library_stream() { return false; }
  virtual GateLine& gates() = 0;
  [[nodiscard]] virtual Duration timer_step() = 0;

  virtual void wait(Scope scope) = 0;
  // Marks the work that is queued now; is_done() then says, without waiting, whether it has ended.
  // For Scope::context, it needs context gates.
  virtual void mark(Scope scope) = 0;
  [[nodiscard]] virtual bool is_done() = 0;
  // Whether the legacy default stream, or a stream that waits for it, has work queued.
  [[nodiscard]] virtual bool default_stream_is_busy() = 0;

  // A pair of timed events. elapsed() needs the second to have been reached.
  virtual void record_before(Scope scope) = 0;
  virtual void record_after(Scope scope) = 0;
  [[nodiscard]] virtual Duration elapsed() = 0;

  // The plain empty launch: in that scope's stream, or for Scope::context in a spare one.
  virtual Workload& empty_launch(Scope scope) = 0;
  // Queues a kernel that pushes everything else out of the L2 cache.
  virtual void empty_l2() = 0;
};

}  // namespace launchbench
