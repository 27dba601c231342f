// The recorder's state in this process. It needs only libc, since it runs in other people's.
#pragma once

#include <cuda.h>
#include <pthread.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "recorder/api.hpp"

namespace launchbench::recorder {

using Word = std::uint64_t;

constexpr Word mix(Word hash, Word value) {
  const Word product = (hash ^ value) * 0x9e37'79b9'7f4a'7c15U;
  return product ^ (product >> 32U);
}

template <class T>
T* as_pointer(Word address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline Word as_word(const void* pointer) { return reinterpret_cast<Word>(pointer); }

// As in Record::stream.
inline Word as_recorded(CUstream stream, CUcontext context) {
  return as_word(stream) + (as_word(stream) <= per_thread_stream ? as_word(context) : 0);
}

std::int64_t monotonic_ns();

void* map_zeros(std::size_t bytes);

// A table that each launch reads at another place would miss the TLB each time, but for a huge
// page.
enum class Pages : std::uint8_t { small, huge };

// A zeroed T that is mapped when first asked for, and that a forked child gets anew. Nothing here
// has a destructor, since the program's threads may call the driver while it exits.
class MappedBase {
 public:
  static void forget_all();

 protected:
  [[gnu::cold, gnu::noinline]] void* map(std::size_t bytes, Pages pages);
  std::atomic<void*> memory_{nullptr};

 private:
  MappedBase* next_ = nullptr;
};

template <class T, Pages pages = Pages::small>
class Mapped : MappedBase {
 public:
  // Null if there is no memory.
  T* get() {
    void* memory = memory_.load(std::memory_order_acquire);
    if (memory == nullptr) [[unlikely]]
      memory = map(sizeof(T), pages);
    return static_cast<T*>(memory);
  }
};

// A run of queries that found work unfinished.
struct Poll {
  std::int64_t begin;
  std::int64_t last;
  std::array<Word, 8> unfinished;  // hashes of a handle and a stack
  unsigned count;
};

// Where a thread's Python frames lay at its last call.
struct RecentFrames {
  Word hash;
  std::size_t count;
  std::array<Word, 128> addresses;
};

struct ShapeCounts;

struct alignas(64) Thread {
  // Other threads read these.
  std::atomic<std::int64_t> last_call_end;
  std::atomic<Word> python_state;
  std::atomic<Word> launches;  // on its own account
  std::atomic<Id> last_stack;
  pid_t tid;
  Id id;
  std::atomic<bool> is_taken;
  std::atomic<bool> is_in_call;

  bool is_autograds;
  bool is_waiting_outside;
  Ring* ring;
  Word written;  // as in the ring, whose readers keep taking that line from the cache
  CUcontext context;
  Word last_launch;
  ShapeCounts* last_shape;
  Word timed_place;  // It moves, so as not to fall into step with a loop.
  std::uint32_t destructions;
  Id waiting_copy;  // the last call's stack plus 1, if it was a copy that waited
  Id borrowed;
  std::uint8_t gpu;
  std::array<Word, 4> streams;  // recent handles, plus 1 if they are blocking ones
  void* native_stacks;
  Word random;
  Poll poll;
  RecentFrames recent_frames;

  [[gnu::always_inline]] void write(const Record& record) {
    Record& place = ring->records[written % Ring::capacity];
    place = record;
    place.thread = id;
    ring->written.store(++written, std::memory_order_release);
    // The reader had the next places last, and the driver's first lock would wait for the store.
    __builtin_prefetch(&ring->records[(written + 4) % Ring::capacity], 1);
  }
};

struct Process {
  [[nodiscard]] bool wants(Feature feature) const {
    return wanted[static_cast<std::size_t>(feature)].load(std::memory_order_relaxed) > 0;
  }
  [[nodiscard]] bool takes_samples() const {
    return wants(Feature::samples) && !wants(Feature::no_samples);
  }
  [[nodiscard]] Shared& shared() const { return *memory.load(std::memory_order_relaxed); }
  [[nodiscard]] std::int64_t now() const { return clock.now(); }
  void report(unsigned trouble) const { shared().troubles |= trouble; }

  std::atomic<Shared*> memory;
  TickClock clock;  // as in that memory
  std::array<std::atomic<int>, 5> wanted;
  std::atomic<int> open_captures;
  std::atomic<std::uint32_t> destructions;
  std::atomic<bool> is_holding;
  std::atomic<int> waits_outside;
  // The thread that last launched, and the last that did so on its own account. Their places are
  // reused but never unmapped.
  std::atomic<Thread*> launcher;
  std::atomic<Thread*> lead;
  // The preloaded recorder's way to make the shared memory and hand it to the watcher.
  Shared* (*map_for_watcher)(void (*fill)(Shared&));
  pid_t watcher;
};

extern Process process;

Shared* open_shared();
void want(Feature feature, bool is_wanted);

// In one piece, since finding a thread's variable can take a call.
struct ThreadLocal {
  Thread* thread;
  int unrecorded_depth;
};
extern constinit thread_local ThreadLocal own_variables;

[[gnu::cold, gnu::noinline]] Thread* take_a_ring();
// With those that have ended, which are not taken.
std::span<const Thread> threads_so_far();

// Null if it can't have a ring.
inline Thread* this_thread() {
  Thread* thread = own_variables.thread;
  if (thread == nullptr) [[unlikely]]
    thread = take_a_ring();
  return thread;
}

}  // namespace launchbench::recorder

// The wrappers read it: while it is 0, they only jump on.
extern "C" [[gnu::visibility("hidden")]] std::atomic<int> launchbench_is_recording;
