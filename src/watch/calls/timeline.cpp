#include "watch/calls/timeline.hpp"

#include <algorithm>
#include <map>

namespace launchbench::watch {
namespace {

bool is_a_call(const Record& record) {
  return record.kind != Kind::sample && record.kind != Kind::pause;
}

std::vector<recorder::Id> launching_threads(std::span<const Pending> records) {
  std::map<recorder::Id, std::uint64_t> launches;
  std::uint64_t most = 0;
  for (const Pending& each : records) {
    if (!is_work(each.record.kind)) continue;
    most = std::max(most, launches[each.record.thread] += is_launch(each.record.kind) ? 1 : 0);
  }
  std::vector<recorder::Id> threads;
  for (const auto& [thread, count] : launches) {
    if (recorder::launches_much(count, most)) threads.push_back(thread);
  }
  return threads;
}

// The median time from one launch to the next, within what a framework's dispatch can take.
Ns usual_gap(std::span<const Pending> records) {
  std::vector<Ns> gaps{0};
  for (std::size_t i = 1; i < records.size(); i += 1 + (records.size() / 4000)) {
    const Record& before = records[i - 1].record;
    const Record& after = records[i].record;
    if (is_a_call(before) && is_launch(after.kind)) gaps.push_back(after.begin - before.end);
  }
  const auto middle = gaps.begin() + (std::ssize(gaps) / 2);
  std::ranges::nth_element(gaps, middle);
  return std::clamp<Ns>(*middle, 5000, 25'000);
}

// The sample of that launch, which lies among the records with the same time.
const Record* sample_of(std::span<const Pending> records, std::size_t launch) {
  const Record& work = records[launch].record;
  if (!is_work(work.kind)) return nullptr;
  for (std::size_t i = launch + 1; i < records.size() && records[i].time() == work.begin; ++i) {
    const Record& record = records[i].record;
    if (record.kind == Kind::sample && record.shape == work.shape) return &record;
  }
  return nullptr;
}

bool is_on(std::span<const recorder::Id> threads, const Record& record) {
  return record.kind == Kind::wait_outside ||
         std::ranges::find(threads, record.thread) != threads.end();
}

// When the call stops holding up the launches: another thread may make one meanwhile.
Ns end_of_hold(std::span<const Pending> records, std::size_t call,
               std::span<const recorder::Id> threads) {
  const Ns end = records[call].record.end;
  for (std::size_t i = call + 1; i < records.size() && records[i].time() < end; ++i) {
    if (is_launch(records[i].record.kind) && is_on(threads, records[i].record))
      return records[i].time();
  }
  return end;
}

// Calls `on_gap` before each call that a pause may precede, and `on_call` for each.
template <class OnGap, class OnCall>
void walk(std::span<const Pending> records, std::span<const recorder::Id> threads, Cut cut,
          OnGap on_gap, OnCall on_call) {
  std::vector<const Record*> samples;
  Ns host = cut.host;
  SiteId site = 0;
  bool was_sampled = false;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record& record = records[i].record;
    if (records[i].time() < cut.records) continue;
    if (record.kind == Kind::pause && record.end > host) samples.push_back(&record);
    if (!is_a_call(record)) continue;
    const bool holds_host = is_on(threads, record);
    if (record.kind == Kind::range || (!holds_host && !is_work(record.kind))) {
      on_call(i, host, host, holds_host && record.kind == Kind::range);  // It ends no pause.
      continue;
    }
    site = records[i].site;
    const bool is_sampled = sample_of(records, i) != nullptr;
    const bool has_a_gate = std::exchange(was_sampled, is_sampled) || is_sampled;
    if (record.begin - host > Pauses::shortest) {
      on_gap(Gap{host, record.begin, site, samples, has_a_gate});
    }
    samples.clear();
    const Ns begin = std::max(host, record.begin);
    host = holds_host ? std::max(begin, end_of_hold(records, i, threads)) : begin;
    on_call(i, begin, host, holds_host && host >= record.end);
  }
  if (!samples.empty()) on_gap(Gap{host, samples.back()->end, site, samples, false});
}

Cause cause_in_call(const Record& record) {
  if (record.kind == Kind::allocate || record.kind == Kind::free) return Cause::allocations;
  if (record.kind == Kind::load) return Cause::host_work;
  return record.has(recorder::flag::waits) ? Cause::waits : Cause::launches;
}

// A sample also tells when its launch ended, to about a millisecond.
void bound_by_sample(const Record& sample, Call& call) {
  constexpr Ns lingering = recorder::least_linger_ns;
  constexpr Ns until_seen = 100'000;  // from the work's end until the host can see the last stamp
  call.gate = static_cast<std::int32_t>(lingering + (3 * std::min<Ns>(sample.stack, lingering)));
  call.earliest_done = sample.begin - until_seen;
  call.most_unexplained = never;
  call.latest_done = std::max(sample.end, call.returned);
}

// Sets what depends on the calls before each.
void finish_calls(std::vector<Call>& calls, Ns since) {
  constexpr Ns gate_launch = 4000;
  bool is_waiting = false;
  bool has_paused = false;
  bool was_sampled = false;
  for (Call& call : calls) {
    call.dispatch = call.begin - since;
    since = call.end;
    const int gate_launches =
        (std::exchange(was_sampled, call.gate > 0) ? 2 : 0) + (call.gate > 0 ? 1 : 0);
    call.watching = static_cast<std::int32_t>(std::min(call.dispatch, gate_launches * gate_launch));
    // JAX's wait shows as pauses, between which other threads may make calls.
    if (call.kind == Kind::pause) call.begins_a_wait = call.on_host == Cause::waits && !is_waiting;
    is_waiting = !is_launch(call.kind) && (is_waiting || call.begins_a_wait);
    if (call.kind == Kind::pause) {
      has_paused = has_paused || call.on_host != Cause::launches;
    } else if (call.holds_host && call.kind != Kind::range) {
      call.follows_a_pause = std::exchange(has_paused, false);
    }
  }
}

}  // namespace

void Timeline::learn_durations(std::span<Pending> records) {
  std::vector<const Record*> samples;
  for (const Pending& each : records) {
    if (each.record.kind == Kind::sample && each.record.gpu == gpu_)
      samples.push_back(&each.record);
  }
  durations_.survey(samples);
  const Pending* work = nullptr;
  for (Pending& each : records) {
    const Record& record = each.record;
    if (record.gpu != gpu_) continue;
    if (is_work(record.kind)) work = &each;
    if (record.kind != Kind::sample || std::exchange(each.is_learnt, true)) continue;
    const bool is_its_launch = work != nullptr && work->record.shape == record.shape;
    durations_.learn(record, is_its_launch ? &work->record : nullptr,
                     is_its_launch ? work->site : 0);
  }
}

Call Timeline::describe(const Pending& pending) {
  const Record& record = pending.record;
  const Site& site = (*sites_)[pending.site];
  Call call{.called = record.begin,
            .returned = record.end,
            .site = pending.site,
            .kind = record.kind,
            .on_host = cause_in_call(record)};
  if (record.gpu != gpu_ && record.kind != Kind::range) {
    call.is_elsewhere = true;
    call.kind = Kind::unknown;
    if (call.on_host == Cause::waits) call.on_host = Cause::unknown;
    return call;
  }
  markers_.order(record, call);
  call.begins_a_wait = site.is_a_wait;
  if (call.effect != Effect::work) return call;
  call.is_host_copy = record.kind == Kind::copy && record.has(recorder::flag::host_memory);
  call.is_upload = call.is_host_copy && !record.has(recorder::flag::download);
  call.on_device = is_launch(record.kind) ? Cause::kernels : Cause::copies;
  if (site.is_collective) call.on_device = Cause::collectives;
  durations_.estimate(record, call);
  return call;
}

void Timeline::place_waits(std::span<Call> calls) {
  std::set<SiteId> unplaced;
  for (const Call& call : calls) {
    if (call.begins_a_wait && (*sites_)[call.site].place == 0) unplaced.insert(call.site);
  }
  sites_->number_places(std::vector(unplaced.begin(), unplaced.end()));
  std::uint32_t place = 0;
  for (Call& call : calls) {
    if (call.begins_a_wait) place = (*sites_)[call.site].place;
    if (call.awaited != marker::none) call.place = place;
  }
}

void Timeline::build(std::span<Pending> records, std::optional<Cut> cut, std::vector<Call>& calls) {
  calls.clear();
  learn_durations(records);
  if (!cut) {
    const auto first = std::ranges::find_if(records, [&](const Pending& each) {
      return each.record.gpu == gpu_ && runs_work(each.record);
    });
    if (first == records.end()) return;
    cut = {first->record.begin, first->record.begin};
  }
  const auto threads = launching_threads(records);
  const Ns usual = usual_gap(records);
  calls.reserve(2 * records.size());  // Each may have a pause before it.
  walk(
      records, threads, *cut, [&](const Gap& gap) { pauses_.preview(*sites_, gap); },
      [](std::size_t, Ns, Ns, bool) {});
  walk(
      records, threads, *cut, [&](const Gap& gap) { pauses_.fill(*sites_, gap, usual, calls); },
      [&](std::size_t index, Ns begin, Ns end, bool holds_host) {
        Call& call = calls.emplace_back(describe(records[index]));
        call.begin = begin;
        call.end = end;
        call.holds_host = holds_host;
        if (call.kind == Kind::range) call.called = begin;
        const Record* sample = sample_of(records, index);
        if (sample != nullptr) bound_by_sample(*sample, call);
      });
  finish_calls(calls, cut->host);
  place_waits(calls);
}

}  // namespace launchbench::watch
