// The memory that a recorded process shares with its readers, who may be in another process.
//
// Each thread writes to a ring of its own, and never looks at a reader. A reader keeps its own
// place in each ring, and so can tell how many records were overwritten before it came.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace launchbench::recorder {

enum class Kind : std::uint8_t {
  // Work for the device. The subject is the function, the graph, or else the size in bytes.
  kernel,
  graph,
  copy,
  memset,
  stream_operation,  // takes a place in a stream, and no time that is known

  host_function,
  record_event,  // The subject of these two is the event.
  await_event,   // on the device

  wait_for_stream,
  wait_for_event,
  wait_for_context,
  query_stream,  // It found the work finished, or it ended a run of queries and has the flag
                 // `waits`.
  query_event,
  wait_outside,  // in a library that does not wait through the driver; the subject names it

  allocate,
  free,
  load,  // device code
  begin_capture,
  end_capture,
  destroy,  // a stream or a context
  look_up,  // never recorded
  unknown,  // an entry point that the table lacks; the subject names it

  // These are not calls.
  sample,       // see Record
  pause,        // what a thread was doing while it made no call
  kernel_name,  // The subject is the function, and `stack` its name.
  range,        // NVTX; the subject names it
};

constexpr bool is_work(Kind kind) { return kind <= Kind::memset; }
constexpr bool is_launch(Kind kind) { return kind <= Kind::graph; }
constexpr bool is_query(Kind kind) {
  return kind == Kind::query_stream || kind == Kind::query_event;
}

namespace flag {
inline constexpr unsigned waits = 1U;
inline constexpr unsigned ends_a_wait = 2U;      // one that an earlier call began
inline constexpr unsigned captured = 4U;         // into a graph, so that it did not run
inline constexpr unsigned blocking_stream = 8U;  // one that is ordered with the legacy stream
inline constexpr unsigned borrowed_stack = 16U;  // its outer frames are another thread's
inline constexpr unsigned host_memory = 32U;     // a copy to or from it
inline constexpr unsigned stream_ordered = 64U;  // an allocation or a free
inline constexpr unsigned download = 128U;       // a copy to host memory
// Of a pause.
inline constexpr unsigned asleep = 2U;
inline constexpr unsigned collecting = 4U;  // Python's garbage collector was running
}  // namespace flag

// A text, a stack or a thread in Shared::log. Equal contents have one id, and 0 is none.
using Id = std::uint32_t;

// In Record::stream, the default streams are their context's address plus one of these.
inline constexpr std::uint64_t legacy_stream = 1;
inline constexpr std::uint64_t per_thread_stream = 2;

// Times are in ns on Shared::clock.
//
// A sample is the device's time for one launch. `stream` is then that launch's `begin`, `subject`
// the time between the stamps around it, and `stack` the time between two stamps with nothing
// between them. It ended between `begin` and `end`.
struct Record {
  std::int64_t begin;
  std::int64_t end;
  std::uint64_t stream;
  std::uint64_t subject;
  Id stack;
  std::uint32_t shape;  // the same for work that should take equally long; a poll's native stack
  Id thread;
  std::uint8_t call;  // its row in the table
  Kind kind;
  std::uint8_t flags;
  std::uint8_t gpu;

  [[nodiscard]] bool has(unsigned flag) const { return (flags & flag) != 0; }
  void set(unsigned more) { flags |= static_cast<std::uint8_t>(more); }
  [[nodiscard]] bool is_in_the_legacy_stream() const { return stream % 4 == legacy_stream; }
};

// Once it is open, a gate lingers, so that the launches behind it reach the device.
inline constexpr std::int64_t least_linger_ns = 5000;

// The shapes of two samples that time a chain of empty kernels.
inline constexpr std::uint32_t chain_in_a_stream = 1;
inline constexpr std::uint32_t chain_in_a_graph = 2;
inline constexpr int chain_length = 64;

// Whether a thread makes a good part of the launches. One that does not, such as a logger, a
// watchdog or one that prefetches, does not hold up the next launch when it waits or works.
constexpr bool launches_much(std::uint64_t launches, std::uint64_t of_another) {
  return 10 * launches >= of_another;
}

// A stack is an array of these, innermost first.
struct Frame {
  Id file;
  Id function;             // none in a native frame
  std::uint64_t position;  // the line, or a native frame's address in its file
};

struct ThreadInfo {
  std::int32_t tid;
  std::array<char, 16> name;
};

struct GpuInfo {
  std::atomic<bool> is_known;
  std::array<char, 128> name;
  std::array<char, 16> uuid;
  std::int32_t major;
  std::int32_t minor;
  std::int32_t multiprocessors;
  std::int32_t has_watchdog;
  std::int32_t is_integrated;
  std::int32_t compute_mode;
  std::int32_t uses_mps;
  std::uint64_t memory_bytes;
};

// The CPU's counter, which is read in a third of the time that the system's clock takes.
struct TickClock {
  static std::uint64_t ticks() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    std::uint64_t value = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
#endif
  }
  // Close to CLOCK_MONOTONIC, from which it drifts by some microseconds a second.
  [[nodiscard]] std::int64_t now() const {
    const auto elapsed = static_cast<double>(static_cast<std::int64_t>(ticks() - first_tick));
    return first_ns + static_cast<std::int64_t>(elapsed * ns_per_tick);
  }

  std::uint64_t first_tick;
  std::int64_t first_ns;
  double ns_per_tick;
};

struct Ring {
  static constexpr std::uint64_t capacity = 1U << 16U;

  alignas(64) std::atomic<std::uint64_t> written;
  alignas(64) std::array<Record, capacity> records;
};

// What keeps records, or their stacks, from being complete.
namespace trouble {
inline constexpr unsigned unknown_python = 1U;
inline constexpr unsigned log_full = 2U;
inline constexpr unsigned no_gate = 4U;
inline constexpr unsigned blocking_launches = 8U;
inline constexpr unsigned no_other_threads = 16U;  // their stacks can't be read
inline constexpr unsigned not_attached = 32U;
}  // namespace trouble

// Only the pages that are written take memory.
struct Shared {
  static constexpr std::uint64_t this_version = 0x6c62'7265'6300'0001;

  std::uint64_t version;
  TickClock clock;
  std::int32_t rank;  // or -1
  std::int32_t queue_limit;
  std::int32_t driver_version;
  std::atomic<bool> is_unwanted;  // the watcher sets it
  std::atomic<std::uint32_t> troubles;
  std::atomic<std::uint32_t> rings_used;
  std::atomic<std::uint64_t> calls_without_a_ring;
  std::atomic<std::uint64_t> cost_ns;  // the host's time that recording has taken, estimated
  std::array<GpuInfo, 64> gpus;

  // An entry is its size in bytes and then those bytes. Its id is its index.
  std::array<std::uint32_t, 8U << 20U> log;
  std::array<Ring, 256> rings;
};

}  // namespace launchbench::recorder
