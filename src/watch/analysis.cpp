#include "watch/analysis.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "watch/findings.hpp"
#include "watch/output/entry.hpp"

namespace launchbench::watch {

namespace {

// A crashed program may have left anything in its records.
bool is_plausible(const Record& record, Ns now) {
  constexpr Ns a_minute = 60'000'000'000;
  return record.kind <= Kind::range && record.begin >= 0 && record.begin <= record.end &&
         record.end <= now + a_minute;
}

}  // namespace

struct Analysis::State {
  // A chunk's calls are the largest thing in memory, so all processes' analyses take turns with
  // one.
  struct Workspace {
    std::mutex mutex;
    std::vector<Call> calls;
  };

  static std::shared_ptr<Workspace> shared_workspace() {
    static std::mutex mutex;
    static std::weak_ptr<Workspace> in_use;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<Workspace> workspace = in_use.lock();
    if (!workspace) in_use = workspace = std::make_shared<Workspace>();
    return workspace;
  }

  struct Gpu {
    Timeline timeline;
    Findings findings;
    Counts counts{};
  };

  Gpu& gpu(std::uint8_t index) {
    if (const auto found = gpus.find(index); found != gpus.end()) return found->second;
    const int limit = sites.log().shared().queue_limit;
    return gpus.emplace(index, Gpu{Timeline(sites, index), Findings(limit > 0 ? limit : 1024)})
        .first->second;
  }

  [[nodiscard]] Ns window_begin() const { return program.start + window.skip.count(); }
  [[nodiscard]] Ns window_end() const {
    return window.length ? window_begin() + window.length->count() : never;
  }

  void take(const Record& record) {
    if (!is_plausible(record, now) || record.gpu >= sites.log().shared().gpus.size()) return;
    const Pending each{record};

    if (record.kind == Kind::kernel_name) {
      sites.name_kernel(record);
    } else if (each.time() >= window_begin() && each.time() < window_end()) {
      pending.push_back(each);
    } else if (record.kind == Kind::sample) {
      gpu(record.gpu).timeline.durations().learn(record, nullptr, 0);
    }
  }

  // Puts what has arrived in order, and counts it. So the counts are exact, however late it came.
  void settle() {
    const auto order = [](const Pending& each) {
      return std::pair(each.time(), each.record.kind == Kind::sample);
    };
    const auto arrived = pending.begin() + static_cast<std::ptrdiff_t>(settled);
    std::ranges::stable_sort(arrived, pending.end(), {}, order);
    for (Pending& each : std::span(arrived, pending.end())) {
      Record& record = each.record;
      if (record.kind == Kind::sample || record.kind == Kind::pause) continue;
      each.site = sites.of_call(record);
      // An allocator's queries wait for nothing, and the program went on between them.
      if (is_query(record.kind) && is_a_wait(record) && !sites[each.site].is_a_wait) {
        record.end = record.begin;
        record.flags = 0;
      }
      Counts& counts = gpu(record.gpu).counts;
      counts.launches += runs_work(record) && is_launch(record.kind) ? 1 : 0;
      counts.waits += sites[each.site].is_a_wait ? 1 : 0;
      counts.allocations += allocates(record) ? 1 : 0;
    }
    std::ranges::inplace_merge(pending, arrived, {}, order);
    settled = pending.size();
  }

  // The last records stay, since the samples and the waits that tell of their work are yet to come.
  void analyse_chunk() {
    settle();
    const std::span records(pending.data(), chunk);
    const Ns earliest_cut = records[chunk / 2].time();
    const Ns latest_cut = records[chunk * 7 / 8].time();
    Ns kept_from = latest_cut;
    const std::scoped_lock lock(workspace->mutex);
    std::vector<Call>& calls = workspace->calls;
    for (auto& [index, each] : gpus) {
      each.timeline.build(records, each.findings.cut(), calls);
      each.findings.add(calls, earliest_cut, latest_cut, sites, each.timeline.durations().gaps());
      each.timeline.durations().age();
      const std::optional<Cut> cut = each.findings.cut();
      if (cut && cut->records >= earliest_cut) kept_from = std::min(kept_from, cut->records);
    }
    const auto kept = std::ranges::lower_bound(pending, kept_from, {}, &Pending::time);
    // Some go in any case, even if all have the same time.
    pending.erase(pending.begin(), std::max(kept, pending.begin() + (std::ssize(records) / 4)));
    settled = pending.size();
  }

  Program program;
  Window window;
  std::size_t chunk;
  Sites sites;
  std::shared_ptr<Workspace> workspace = shared_workspace();
  std::map<std::uint8_t, Gpu> gpus{};
  std::vector<Pending> pending{};
  std::size_t settled = 0;
  Costs costs{};
  Ns now = 0;
};

Analysis::Analysis(const recorder::Shared& shared, Program program, Window window,
                   std::size_t chunk)
    : state_(
          std::make_unique<State>(State{std::move(program), window, chunk, Sites(Log(shared))})) {}
Analysis::Analysis(Analysis&&) noexcept = default;
Analysis& Analysis::operator=(Analysis&&) noexcept = default;
Analysis::~Analysis() = default;

void Analysis::add(std::span<const Record> records, std::int64_t now) {
  State& state = *state_;
  state.now = std::max(state.now, now);
  // The records may have waited to be analysed, but the cost is read now.
  const recorder::Shared& shared = state.sites.log().shared();
  state.costs.add(std::max(state.now, shared.clock.now()), static_cast<Ns>(shared.cost_ns.load()));
  // All are taken first, since they come thread by thread.
  for (const Record& record : records) state.take(record);
  while (state.pending.size() >= state.chunk) state.analyse_chunk();
}

std::vector<Json> Analysis::entries(std::uint64_t lost_calls, bool is_final) {
  State& state = *state_;
  state.settle();
  std::vector<Json> entries;
  const std::scoped_lock lock(state.workspace->mutex);
  std::vector<Call>& calls = state.workspace->calls;
  for (auto& [index, gpu] : state.gpus) {
    // On a copy, so that the last records can be analysed again with those that follow them.
    Findings findings = gpu.findings;
    gpu.timeline.build(state.pending, findings.cut(), calls);
    while (!calls.empty() && calls.back().kind == Kind::pause && !calls.back().begins_a_wait)
      calls.pop_back();
    findings.add(calls, never, never, state.sites, gpu.timeline.durations().gaps());
    if (findings.attribution() == nullptr) continue;
    findings.finish();
    const Run run{
        .program = state.program,
        .gpu = index,
        .watched = std::max<Ns>(std::min(state.now, state.window_end()) - state.window_begin(), 0),
        .costs = state.costs,
        .counts = gpu.counts,
        .samples = gpu.timeline.durations().samples(),
        .lost_calls = lost_calls,
        .is_final = is_final};
    entries.push_back(make_entry(run, findings, state.sites));
  }
  number_rows(entries);
  return entries;
}

}  // namespace launchbench::watch
