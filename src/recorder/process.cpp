#include "recorder/process.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "os/rank.hpp"
#include "recorder/monitor.hpp"
#include "recorder/stacks/log.hpp"
#include "recorder/stacks/python_frames.hpp"

std::atomic<int> launchbench_is_recording;

namespace launchbench::recorder {

// Another library's constructor may call the driver before any of ours could run.
constinit Process process{};
constinit thread_local ThreadLocal own_variables{};

namespace {

using Threads = std::array<Thread, std::tuple_size_v<decltype(Shared::rings)>>;

Mapped<Threads> all_threads;
std::atomic<MappedBase*> last_mapped;
pthread_key_t thread_end;
pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
bool has_tried_to_open = false;

// Of several tries, the one that was least interrupted.
TickClock read_both_clocks() {
  TickClock best{};
  for (std::uint64_t least = UINT64_MAX, tries = 0; tries < 16; ++tries) {
    const std::uint64_t before = TickClock::ticks();
    const std::int64_t ns = monotonic_ns();
    const std::uint64_t took = TickClock::ticks() - before;
    if (took >= least) continue;
    least = took;
    best = {.first_tick = before + (took / 2), .first_ns = ns, .ns_per_tick = 0};
  }
  return best;
}

TickClock calibrate_ticks() {
  TickClock clock = read_both_clocks();
  usleep(2000);
  const TickClock later = read_both_clocks();
  clock.ns_per_tick = static_cast<double>(later.first_ns - clock.first_ns) /
                      static_cast<double>(later.first_tick - clock.first_tick);
  return clock;
}

int rank_of_process() {
  const auto* const found = std::ranges::find_if(launchers, getenv, &RankVariables::rank);
  const char* value = getenv(found != launchers.end() ? found->rank : slurms_rank);
  return value != nullptr ? static_cast<int>(strtol(value, nullptr, 10)) : -1;
}

int queue_limit() {
  const char* scale = getenv("CUDA_SCALE_LAUNCH_QUEUES");
  int limit = 256;
  for (const char* known : {"0.25x", "0.5x", "1x", "2x", "4x"}) {
    if (scale != nullptr && strcmp(scale, known) == 0) return limit;
    limit *= 2;
  }
  return 1024;
}

void fill_header(Shared& shared) {
  shared.version = Shared::this_version;
  process.clock = shared.clock = calibrate_ticks();
  shared.rank = rank_of_process();
  shared.queue_limit = queue_limit();
  if (find_python() == PythonSupport::unknown) shared.troubles |= trouble::unknown_python;
  madvise(&shared, sizeof shared, MADV_DONTFORK);
  madvise(&shared, sizeof shared, MADV_DONTDUMP);
}

// A child has none of its parent's threads or readers. If it is watched, it gets memory of its own.
void start_afresh() {
  MappedBase::forget_all();
  own_variables.thread = nullptr;
  pthread_setspecific(thread_end, nullptr);
  pthread_mutex_init(&opening, nullptr);
  has_tried_to_open = false;
  process.memory = nullptr;
  process.is_holding = false;
  process.waits_outside = 0;
  process.launcher = process.lead = nullptr;
  const int watched = process.map_for_watcher != nullptr ? 1 : 0;
  for (auto& count : process.wanted) count = watched;
  process.wanted[static_cast<std::size_t>(Feature::no_samples)] = 0;
  launchbench_is_recording = watched;
}

void give_back(void* thread) {
  own_variables.thread = nullptr;
  static_cast<Thread*>(thread)->python_state = 0;
  static_cast<Thread*>(thread)->is_taken = false;
}

void handle_threads_and_forks() {
  pthread_key_create(&thread_end, give_back);
  pthread_atfork(nullptr, nullptr, start_afresh);
}

void introduce(Thread& thread, Ring& ring) {
  ThreadInfo info{.tid = static_cast<pid_t>(syscall(SYS_gettid)), .name = {}};
  prctl(PR_GET_NAME, info.name.data());
  thread.tid = info.tid;
  thread.id = intern(&info, sizeof info);
  thread.ring = &ring;
  thread.written = ring.written;
  thread.is_autograds = strncmp(info.name.data(), "pt_autograd", 11) == 0;
  thread.launches = 0;
  thread.context = nullptr;
  thread.waiting_copy = thread.borrowed = 0;
  thread.poll = {};
  thread.random = static_cast<Word>(info.tid);
}

}  // namespace

std::int64_t monotonic_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

void* map_zeros(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_NOHUGEPAGE);  // most of it is never touched
  return memory;
}

void* MappedBase::map(std::size_t bytes, Pages pages) {
  const Word alignment = pages == Pages::huge ? 2U << 20U : 1;
  const auto round_up = [&](Word value) { return (value + alignment - 1) / alignment * alignment; };
  const std::size_t room = round_up(bytes) + alignment - 1;
  void* mapped = map_zeros(room);
  if (mapped == nullptr) return nullptr;
  void* mine = as_pointer<void>(round_up(as_word(mapped)));
  if (pages == Pages::huge) madvise(mine, round_up(bytes), MADV_HUGEPAGE);
  if (void* theirs = nullptr; !memory_.compare_exchange_strong(theirs, mine)) {
    munmap(mapped, room);
    return theirs;
  }
  while (!last_mapped.compare_exchange_weak(next_, this)) {
  }
  return mine;
}

void MappedBase::forget_all() {
  for (MappedBase* each = last_mapped.exchange(nullptr); each != nullptr; each = each->next_) {
    each->memory_ = nullptr;
  }
}

Shared* open_shared() {
  if (Shared* shared = process.memory) return shared;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, handle_threads_and_forks);
  pthread_mutex_lock(&opening);
  if (!has_tried_to_open) {
    has_tried_to_open = true;
    Shared* shared =
        process.map_for_watcher != nullptr ? process.map_for_watcher(fill_header) : nullptr;
    if (shared == nullptr) {
      stop_for_the_watcher();
      shared = static_cast<Shared*>(map_zeros(sizeof(Shared)));
      if (shared != nullptr) fill_header(*shared);
    }
    process.memory = shared;
  }
  pthread_mutex_unlock(&opening);
  return process.memory;
}

void want(Feature feature, bool is_wanted) {
  const int change = is_wanted ? 1 : -1;
  process.wanted[static_cast<std::size_t>(feature)] += change;
  if (feature == Feature::calls) launchbench_is_recording += change;
}

std::span<const Thread> threads_so_far() {
  return std::span(*all_threads.get()).first(process.shared().rings_used);
}

Thread* take_a_ring() {
  Shared* shared = open_shared();
  Threads* threads = all_threads.get();
  if (shared == nullptr || threads == nullptr) return nullptr;
  for (std::uint32_t i = 0; i < threads->size(); ++i) {
    Thread& thread = (*threads)[i];
    if (thread.is_taken.load(std::memory_order_relaxed) || thread.is_taken.exchange(true)) continue;
    introduce(thread, shared->rings[i]);
    for (std::uint32_t used = 0; used <= i;) shared->rings_used.compare_exchange_weak(used, i + 1);
    pthread_setspecific(thread_end, &thread);
    own_variables.thread = &thread;
    if (process.wants(Feature::samples)) wake_monitor();
    return &thread;
  }
  ++shared->calls_without_a_ring;
  return nullptr;
}

}  // namespace launchbench::recorder
