#include "recorder/gates/short_gate.hpp"

#include <algorithm>
#include <utility>

#include "recorder/stacks/log.hpp"
#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {

// Threads may lose each other's updates, which only moves a sample.
struct ShapeCounts {
  std::atomic<std::uint32_t> shape;
  std::atomic<std::uint32_t> samples;
  std::atomic<std::uint32_t> time_ns;  // the last one's
  // What followed it the last time.
  std::atomic<std::uint32_t> next_shape;
  std::atomic<std::uint32_t> next_frames;
};

namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr GateTimes short_times{.deadline_ns = 2'000'000};

constexpr std::uint32_t first_samples = 2;

// A sample costs host and device about 20 µs each. Shapes that have their first samples share one
// in each interval, which grows in a program's first seconds of launching, as each tells less.
// Others draw on savings, which let a program's shapes all be timed soon after they appear.
struct Rationing {
  static constexpr std::int64_t first_interval_ns = 4'000'000;
  static constexpr std::int64_t last_interval_ns = 20'000'000;
  static constexpr std::int64_t least_spacing_ns = 150'000;
  static constexpr std::int64_t most_saved = 1500;

  void spend(std::int64_t now) {
    const std::int64_t interval = first_interval_ns + growth.load(relaxed);
    const std::int64_t since_last = now - last_sample.exchange(now, relaxed);
    if (interval < last_interval_ns) growth += std::min(since_last, interval) / 250;
    const std::int64_t earning = interval * 3 / 4;  // in which one sample is saved up
    spent_until = std::max(spent_until.load(relaxed), now - (most_saved * earning)) + earning;
    first_due = std::max(spent_until.load(relaxed), now + least_spacing_ns);
    steady_due = std::max(spent_until.load(relaxed), now + interval);
  }

  std::atomic<std::int64_t> first_due;
  std::atomic<std::int64_t> steady_due;
  std::atomic<std::int64_t> last_sample;
  std::atomic<std::int64_t> spent_until;  // the savings are the time since then
  std::atomic<std::int64_t> growth;
};
Rationing rationing;

struct Pending {
  std::atomic<Bracket*> bracket;
  std::atomic<bool> is_taken;
  ShapeCounts* counts;
  std::int64_t launched;
  std::int64_t unfinished_at;
  std::uint32_t shape;
  std::uint8_t gpu;
};

struct Sampler {
  std::array<ShapeCounts, 1U << 16U> shapes;
  std::array<std::atomic<Word>, 1U << 14U> functions;
  std::array<Pending, 1024> pending;
  std::atomic<std::uint32_t> usual_time_ns;
  std::atomic<int> timeouts_in_a_row;
  std::array<std::atomic<std::uint32_t>, 64> taken_on;  // each GPU, of kernels
  std::atomic<bool> is_collecting;
};
Mapped<Sampler, Pages::huge> sampler;

bool is_first_use(Sampler& state, Word function) {
  const Word hash = mix(5, function);
  for (Word probe = 0; probe < 8; ++probe) {
    std::atomic<Word>& place = state.functions[(hash + probe) % state.functions.size()];
    if (place == function) return false;
    if (Word none = 0; place.compare_exchange_strong(none, function)) return true;
  }
  state.functions[hash % state.functions.size()] = function;
  return true;
}

ShapeCounts& place_of(Sampler& state, std::uint32_t shape, std::uint32_t probe) {
  return state.shapes[((shape >> 8U) + probe) % state.shapes.size()];
}

// Null for a new shape, which is added.
ShapeCounts* known_shape(Sampler& state, std::uint32_t shape) {
  ShapeCounts* place = nullptr;
  for (std::uint32_t probe = 0; probe < 4; ++probe) {
    place = &place_of(state, shape, probe);
    const std::uint32_t found = place->shape.load(relaxed);
    if (found == shape) [[likely]]
      return place;
    if (found == 0) break;
  }
  place->shape = shape;
  place->samples = place->time_ns = 0;
  return nullptr;
}

// A shape comes once in a step, by when its entries have left the cache. But the order repeats, so
// the next one's are fetched while the driver works on this one.
void prefetch_next(Sampler& state, Thread& thread, ShapeCounts& counts) {
  if (ShapeCounts* last = std::exchange(thread.last_shape, &counts)) [[likely]] {
    last->next_shape.store(counts.shape.load(relaxed), relaxed);
    last->next_frames.store(static_cast<std::uint32_t>(thread.recent_frames.hash), relaxed);
  }
  __builtin_prefetch(&place_of(state, counts.next_shape.load(relaxed), 0), 1);
  prefetch_recall(counts.next_frames.load(relaxed));
}

// The chance rises with the shape's time, so that most samples go to what the device does most.
bool is_chosen(Sampler& state, Thread& thread, const ShapeCounts& counts) {
  if (counts.samples.load(relaxed) < first_samples) return true;
  const Word time = counts.time_ns.load(relaxed) + 1000;
  const Word usual = state.usual_time_ns.load(relaxed);
  state.usual_time_ns.store(static_cast<std::uint32_t>(((63 * usual) + time) / 64), relaxed);
  thread.random = mix(thread.random, 1);
  return thread.random % ((8 * usual) + 1) < time;
}

void await(Sampler& state, Bracket& bracket, ShapeCounts* counts, const Record& launch) {
  for (Pending& pending : state.pending) {
    if (pending.is_taken.load(relaxed) || pending.is_taken.exchange(true)) continue;
    pending.counts = counts;
    pending.launched = pending.unfinished_at = launch.begin;
    pending.shape = launch.shape;
    pending.gpu = launch.gpu;
    pending.bracket = &bracket;
    return;
  }
}

// The two chains show what a graph saves on this GPU. The graph's first launch uploads it.
void time_chains(Sampler& state, Gates& gates, CUstream stream, Record record, bool is_first) {
  if (is_first && !gates.launch_chain(stream, true)) return;
  for (const std::uint32_t shape : {chain_in_a_stream, chain_in_a_graph}) {
    Bracket* bracket = gates.shut(stream, GateForm::kernel, short_times);
    if (bracket == nullptr) return;
    const bool is_queued = gates.launch_chain(stream, shape == chain_in_a_graph) &&
                           gates.close(*bracket, stream, GateForm::kernel);
    bracket->open();
    record.shape = shape;
    if (is_queued) await(state, *bracket, nullptr, record);
  }
}

}  // namespace

SampledCall::SampledCall(Thread& thread, const Record& record, CUstream stream)
    : thread_(thread), record_(record), stream_(stream) {
  Sampler* state = sampler.get();
  if (state == nullptr || record.has(flag::captured | flag::waits)) [[unlikely]]
    return;
  shape_ = known_shape(*state, record.shape);
  if (shape_ == nullptr) [[unlikely]] {
    meet_new_shape();
    return;
  }
  prefetch_next(*state, thread, *shape_);
  const auto& due =
      shape_->samples.load(relaxed) < first_samples ? rationing.first_due : rationing.steady_due;
  if (thread.last_call_end.load(relaxed) >= due.load(relaxed)) [[unlikely]]
    shut_if_chosen();
}

void SampledCall::meet_new_shape() {
  Sampler& state = *sampler.get();
  // A function's first launch may load it, and so wait for the gate.
  is_new_function_ = is_launch(record_.kind) && is_first_use(state, record_.subject);
  // Loading waits for the device, and is safest before the program has started anything on it.
  if (state.taken_on[record_.gpu] == 0 && process.open_captures == 0) gates_of_this_context();
}

void SampledCall::shut_if_chosen() {
  Sampler& state = *sampler.get();
  if (!is_chosen(state, thread_, *shape_)) return;
  constexpr int most_timeouts = 8;
  if (state.timeouts_in_a_row >= most_timeouts) process.report(trouble::blocking_launches);
  if (state.timeouts_in_a_row >= most_timeouts || process.open_captures > 0) return;
  shut_at_ = process.now();
  rationing.spend(shut_at_);
  gates_ = gates_of_this_context();
  if (gates_ == nullptr) return;
  bracket_ = gates_->shut(stream_, form_beside(record_.kind), short_times);
  // Where launches are not asynchronous, the gate has run to its deadline by now.
  if (bracket_ != nullptr) {
    state.timeouts_in_a_row = bracket_->has_timed_out() ? state.timeouts_in_a_row + 1 : 0;
  }
}

void SampledCall::finish_slowly(bool has_succeeded) const {
  if (is_new_function_) {
    const char* name = nullptr;
    if (has_succeeded && record_.kind == Kind::kernel &&
        (driver.function_name(&name, as_pointer<CUfunc_st>(record_.subject)) == CUDA_SUCCESS ||
         driver.kernel_name(&name, as_pointer<CUkern_st>(record_.subject)) == CUDA_SUCCESS)) {
      Record named = record_;
      named.kind = Kind::kernel_name;
      named.stack = intern_text(name);
      thread_.write(named);
    }
    return;
  }
  Sampler& state = *sampler.get();
  const bool is_queued = gates_->close(*bracket_, stream_, form_beside(record_.kind));
  bracket_->open();
  if (is_queued) {
    ++shape_->samples;
    await(state, *bracket_, has_succeeded ? shape_ : nullptr, record_);
  }
  // The chains are kernels, and so belong only beside one.
  const std::uint32_t taken = record_.kind == Kind::kernel ? ++state.taken_on[record_.gpu] : 0;
  if (taken == 4 || taken == 16 || taken == 64)
    time_chains(state, *gates_, stream_, record_, taken == 4);
  // Any longer, and a full queue blocked the gate's launches, as it would have the program's next.
  constexpr std::int64_t dearest_ns = 40'000;
  const std::int64_t took = process.now() - shut_at_ - (record_.end - record_.begin);
  process.shared().cost_ns += static_cast<Word>(std::min(took, dearest_ns));
}

void sample_afresh() {
  Sampler* state = sampler.get();
  if (state == nullptr) return;
  for (ShapeCounts& each : state->shapes) each.shape.store(0, relaxed);
  for (auto& each : state->functions) each.store(0, relaxed);
  for (auto& each : state->taken_on) each.store(0, relaxed);
  rationing.growth = 0;
}

void collect_samples(Thread& own) {
  Sampler* state = sampler.get();
  if (state == nullptr || state->is_collecting.exchange(true)) return;
  const std::int64_t before = process.now();
  for (Pending& pending : state->pending) {
    Bracket* bracket = pending.bracket;
    if (bracket == nullptr) continue;
    if (!bracket->has_ended()) {
      pending.unfinished_at = before;
      continue;
    }
    const bool is_chain = pending.shape <= chain_in_a_graph;
    if (!bracket->has_timed_out() && (is_chain || pending.counts != nullptr)) {
      if (!is_chain)
        pending.counts->time_ns =
            static_cast<std::uint32_t>(std::min<Word>(bracket->held(), INT32_MAX));
      own.write({.begin = pending.unfinished_at,
                 .end = process.now(),
                 .stream = static_cast<Word>(pending.launched),
                 .subject = bracket->held(),
                 .stack = static_cast<Id>(bracket->empty()),
                 .shape = pending.shape,
                 .thread = 0,
                 .call = 0,
                 .kind = Kind::sample,
                 .flags = 0,
                 .gpu = pending.gpu});
    }
    bracket->is_taken = false;
    pending.bracket = nullptr;
    pending.is_taken = false;
  }
  state->is_collecting = false;
}

}  // namespace launchbench::recorder
