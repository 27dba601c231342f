#include "recorder/gates/long_gate.hpp"

#include <sched.h>

#include <algorithm>
#include <ctime>
#include <span>
#include <utility>

#include "core/time_slice.hpp"
#include "recorder/gates/gate.hpp"
#include "recorder/monitor.hpp"
#include "recorder/wrapping/driver.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {
namespace {

constexpr std::int64_t deadline_ns = 1'000'000'000;  // a watchdog's is 2 s
constexpr std::int64_t longest_hold_ns = 100'000'000;
constexpr std::int64_t longest_silence_ns = 10'000'000;
constexpr Word copy_engines_interval_ns = 8192;  // about, on Hopper

struct Held {
  std::atomic<Bracket*> bracket;
  Gates* gates;
  CUstream stream;
  Word key;
  pthread_t thread;
  Id id;
  std::uint32_t work;
  std::uint8_t gpu;
  GateForm form;  // of its stamps
  bool is_blocking;
  bool follows_an_opening;
  bool begins_with_a_download;
  bool ends_with_a_download;
};

struct Hold {
  // Held from the look at a stream's gate to the end of the launch, so that no other thread can put
  // the stamps between the two.
  pthread_mutex_t mutex;
  std::atomic<bool> is_whole;
  std::atomic<bool> was_forced_open;  // before the stamps were queued
  std::atomic<std::int64_t> last_activity;
  std::int64_t shut_at;
  Word random;
  int queued;  // behind the gates that are shut
  // Those before `read` have been turned into stretches, and those from `shut` on are still shut.
  std::size_t read;
  std::atomic<std::size_t> shut;
  std::atomic<std::size_t> count;
  std::array<Held, 1U << 17U> held;
  std::array<Stretch, 1U << 17U> stretches;
};
Mapped<Hold> hold;

// Its holder may be blocked behind a kernel that waits for this thread's launch.
bool lock(Hold& state) {
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += 2;
  const bool is_locked = pthread_mutex_timedlock(&state.mutex, &until) == 0;
  if (!is_locked) state.is_whole = false;
  return is_locked;
}

void read_ended(Hold& state) {
  for (; state.read < state.shut; ++state.read) {
    const Held& held = state.held[state.read];
    Stretch& stretch = state.stretches[state.read] = {};
    Bracket* bracket = held.bracket;
    if (bracket == nullptr) continue;
    if (!bracket->has_ended()) return;
    stretch = {.begin = bracket->stamps[0].exit,
               .end = bracket->stamps[1].entry,
               .empty = bracket->empty(),
               .work = held.work,
               .thread = held.id,
               .gpu = held.gpu,
               .form = held.form,
               .begins_with_a_download = held.begins_with_a_download,
               .ends_with_a_download = held.ends_with_a_download,
               .follows_an_opening = held.follows_an_opening,
               .is_void = bracket->has_timed_out(),
               .interrupted = bracket->stamps[0].longest_step > Word{least_time_slice_ns}};
    bracket->is_taken = false;
  }
}

// Gives `use` the stream that stands for the held one in this thread, in its context.
template <class Use>
bool with_stream(const Held& held, Use use) {
  CUcontext current = nullptr;
  driver.current_context(&current);
  if (current != held.gates->context()) driver.set_context(held.gates->context());
  // The legacy stream follows every thread's own.
  const bool is_anothers =
      held.stream == CU_STREAM_PER_THREAD && pthread_equal(held.thread, pthread_self()) == 0;
  const bool result = use(is_anothers ? CU_STREAM_LEGACY : held.stream);
  if (current != held.gates->context()) driver.set_context(current);
  return result;
}

bool queue_stamps(Held& held) {
  return with_stream(held, [&](CUstream stream) {
    if (stream != held.stream) held.form = GateForm::graph;
    return held.gates->close(*held.bracket, stream, held.form);
  });
}

bool has_run_dry(const Held& held) {
  const RelaxedCapture relaxed;
  return with_stream(held, [](CUstream stream) {
    return !is_capturing(stream) && driver.query_stream(stream) == CUDA_SUCCESS;
  });
}

void release(Hold& state) {
  const Unrecorded unrecorded;
  const std::span shut(state.held.data() + state.shut, state.count - state.shut);
  // The stamps would then come late, and the device's idleness would pass for work.
  if (state.was_forced_open.exchange(false) && !shut.empty() &&
      std::ranges::all_of(shut, has_run_dry)) {
    state.is_whole = false;
  }
  for (Held& held : shut) {
    if (queue_stamps(held)) continue;
    held.bracket.exchange(nullptr)->open();
    state.is_whole = false;
  }
  for (const Held& held : shut) {
    if (Bracket* bracket = held.bracket) bracket->open();
  }
  state.shut = state.count.load();
  state.queued = 0;
  read_ended(state);
}

GateTimes times_of_next_gate(Hold& state) {
  // A copy engine looks for work at intervals. A gate that always lingered for as long would meet
  // the same part of one in every sample. Gates that open together linger alike.
  if (state.shut == state.count) state.random = mix(state.random, 1);
  return {.deadline_ns = deadline_ns,
          .linger_ns = least_linger_ns + (state.random % copy_engines_interval_ns)};
}

// The legacy stream and the blocking ones wait for each other, so a second gate would linger in the
// middle of their work. They share a stretch, which ends in the legacy stream.
Held* share_with_the_legacy_stream(std::span<Held> shut, const Gates* gates, const Record& record) {
  const bool is_legacy = record.is_in_the_legacy_stream();
  if (!is_legacy && !record.has(flag::blocking_stream)) return nullptr;
  Held* shared = nullptr;
  for (Held& held : shut) {
    if (held.gates != gates) continue;
    if (held.stream == CU_STREAM_LEGACY) return &held;
    if (!is_legacy || !held.is_blocking) continue;
    if (shared == nullptr) {
      shared = &held;
      held.stream = CU_STREAM_LEGACY;
      held.key = record.stream;
      held.form = GateForm::graph;
    } else {
      shared->work += std::exchange(held.work, 0);
    }
  }
  return shared;
}

Held* shut_in(Hold& state, CUstream stream, const Record& record) {
  const std::span shut(state.held.data() + state.shut, state.count - state.shut);
  Gates* gates = gates_of_this_context();
  if (Held* shared = share_with_the_legacy_stream(shut, gates, record)) return shared;
  for (Held& held : shut) {
    if (held.key == record.stream &&
        (stream != CU_STREAM_PER_THREAD || pthread_equal(held.thread, pthread_self()) != 0)) {
      held.is_blocking = record.has(flag::blocking_stream);  // which hold_stream does not know
      return &held;
    }
  }
  const GateForm form = form_beside(record.kind);
  const bool has_room = gates != nullptr && state.count < state.held.size();
  Bracket* bracket = has_room ? gates->shut(stream, form, times_of_next_gate(state)) : nullptr;
  if (bracket == nullptr) {
    state.is_whole = false;
    return nullptr;
  }
  if (state.shut == state.count) state.shut_at = process.now();
  Held& held = state.held[state.count];
  held.bracket = bracket;
  held.gates = gates;
  held.stream = stream;
  held.key = record.stream;
  held.thread = pthread_self();
  const Thread* own = this_thread();
  held.id = own != nullptr ? own->id : 0;
  held.work = 0;
  held.gpu = record.gpu;
  held.form = form;
  held.is_blocking = record.has(flag::blocking_stream);
  held.follows_an_opening = state.shut > 0;
  held.begins_with_a_download = false;
  ++state.count;
  return &held;
}

// A library may wait for a host function in ways of its own, as JAX does. An awaited event may draw
// its stream into a capture, where no stamp could follow.
bool must_release(const Record& record) {
  if (record.has(flag::waits)) return true;
  if (record.kind == Kind::await_event) return process.open_captures > 0;
  if (record.has(flag::stream_ordered)) return false;
  return record.kind == Kind::host_function || record.kind >= Kind::allocate;
}

// The copy's call then takes only as long as the copy.
void let_the_stream_drain(const Bracket& bracket) {
  for (const std::int64_t begin = process.now();
       !bracket.has_ended() && process.now() - begin < 10 * deadline_ns;) {
    if (process.now() - begin > 1'000'000) sched_yield();
  }
}

}  // namespace

void begin_hold() {
  Hold* state = open_shared() != nullptr ? hold.get() : nullptr;
  if (state == nullptr || !lock(*state)) return;
  read_ended(*state);
  state->read = state->shut = state->count = 0;
  state->is_whole = true;
  process.is_holding = true;
  pthread_mutex_unlock(&state->mutex);
  wake_monitor();
}

void end_hold() {
  process.is_holding = false;
  release_held_work();
}

void release_held_work() {
  Hold* state = hold.get();
  if (state == nullptr || !lock(*state)) return;
  release(*state);
  pthread_mutex_unlock(&state->mutex);
}

void hold_stream(CUstream stream, GateForm form) {
  if (stream == nullptr) stream = CU_STREAM_LEGACY;
  CUcontext context = nullptr;
  driver.current_context(&context);
  Record record{};
  record.kind = form == GateForm::kernel ? Kind::kernel : Kind::graph;
  record.stream = as_recorded(stream, context);
  record.gpu = describe_current_gpu(process.shared());
  const HeldCall held(record, stream);
}

const Stretch* ended_stretches(std::size_t* count, bool* is_whole) {
  Hold* state = hold.get();
  if (state == nullptr || !lock(*state)) return nullptr;
  read_ended(*state);
  *count = state->count;
  *is_whole = state->is_whole;
  const bool have_ended = state->read == state->count;
  pthread_mutex_unlock(&state->mutex);
  return have_ended ? state->stretches.data() : nullptr;
}

void open_if_forgotten() {
  Hold& state = *hold.get();
  if (state.shut == state.count || process.now() - state.last_activity < longest_silence_ns) return;
  if (pthread_mutex_trylock(&state.mutex) == 0) {
    release(state);
    pthread_mutex_unlock(&state.mutex);
    return;
  }
  // A launch is blocked, as by a queue that is full of large parameters. It ends the stretch.
  state.was_forced_open = true;
  for (std::size_t i = state.shut; i < state.count; ++i) {
    if (Bracket* bracket = state.held[i].bracket) bracket->open();
  }
}

HeldCall::HeldCall(const Record& record, CUstream stream) {
  Hold& state = *hold.get();
  if (record.has(flag::captured) || is_query(record.kind) || !lock(state)) return;
  is_locked_ = true;
  if (!process.is_holding) return;
  const std::int64_t now = state.last_activity = process.now();
  const bool is_waiting_work = is_work(record.kind) && record.has(flag::waits);
  const Held* ahead = is_waiting_work ? shut_in(state, stream, record) : nullptr;
  const bool is_unheld = must_release(record);
  // A timed event takes a place too, and parameters may fill the queue before their number does.
  if (is_unheld || state.queued >= process.shared().queue_limit * 5 / 8 ||
      now - state.shut_at > longest_hold_ns) {
    release(state);
  }
  if (is_unheld) {
    const Bracket* last = ahead != nullptr ? ahead->bracket.load() : nullptr;
    is_locked_ = pthread_mutex_unlock(&state.mutex) != 0;
    if (last != nullptr) let_the_stream_drain(*last);
    return;
  }
  ++state.queued;
  // Behind an awaited event, a gate would linger while another stream waits for this one's work.
  const bool orders = record.kind == Kind::record_event || record.kind == Kind::await_event;
  if (stream == nullptr || (!is_work(record.kind) && !orders)) return;
  Held* held = shut_in(state, stream, record);
  if (held == nullptr || !is_work(record.kind)) return;
  // The stamps follow the last work's form, so that a download ends alike in every stretch.
  held->form = held->key == record.stream ? form_beside(record.kind) : GateForm::graph;
  held->ends_with_a_download = record.has(flag::download);
  if (held->work++ == 0) held->begins_with_a_download = held->ends_with_a_download;
}

HeldCall::~HeldCall() {
  if (!is_locked_) return;
  Hold& state = *hold.get();
  if (process.now() - state.last_activity >= longest_silence_ns) release(state);
  state.last_activity = process.now();
  pthread_mutex_unlock(&state.mutex);
}

}  // namespace launchbench::recorder
