#include "watch/findings.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "watch/queue/bounds.hpp"

namespace launchbench::watch {
namespace {

constexpr std::int64_t least_steps = 3;

double weighted_time(const LoopFindings& found) {
  return found.loop.weight() * static_cast<double>(found.steps.all().time);
}

}  // namespace

void Findings::settle_the_last_stop(LoopFindings& found) {
  if (10 * found.steps_since_a_stop.all().steps < 9 * found.steps.all().steps) return;
  found.steps = found.steps_since_a_stop;
  outside_ += std::exchange(found.until_a_stop, {});
}

void Findings::finish(LoopFindings& found) {
  settle_the_last_stop(found);
  found.totals += std::exchange(found.until_a_stop, {});
}

void Findings::finish() {
  for (LoopFindings& each : loops_) finish(each);
}

void Findings::look_for_a_loop(std::span<const Call> calls, const Sites& sites) {
  std::optional<Loop> loop = Loop::find(calls, sites);
  if (!loop) return;
  const auto same = std::ranges::find_if(
      loops_, [&](const LoopFindings& each) { return each.loop.is_like(*loop); });
  if (same != loops_.end()) {
    // Its landmark is gone if a library has changed to another kernel.
    if (same->loop.steps(calls, sites, true).empty()) same->loop = std::move(*loop);
    return;
  }
  if (loops_.size() == most_loops) {
    const auto least = std::ranges::min_element(loops_, {}, weighted_time);
    finish(*least);
    outside_ += least->totals;
    loops_.erase(least);
  }
  loops_.push_back({std::move(*loop)});
  chunks_known_ = 0;
}

std::vector<Findings::Step> Findings::find_steps(std::span<const Call> calls, const Sites& sites) {
  // The search is dear. While known loops cover the calls, it is made ever more seldom.
  if (!std::has_single_bit(++chunks_known_)) {
    std::vector<Step> steps = steps_of_known_loops(calls, sites);
    std::size_t covered = 0;
    for (const Step& step : steps) covered += step.turn.end - step.turn.begin;
    if (8 * covered >= 7 * calls.size()) return steps;
  }
  look_for_a_loop(calls, sites);
  return steps_of_known_loops(calls, sites);
}

std::vector<Findings::Step> Findings::steps_of_known_loops(std::span<const Call> calls,
                                                           const Sites& sites) {
  // Outer loops first: one inside may have been found in a chunk that had too few of their turns.
  std::ranges::stable_sort(loops_, std::greater{},
                           [](const LoopFindings& each) { return each.loop.work_in_a_turn(); });
  std::map<std::size_t, Step> by_end;
  for (std::size_t loop = 0; loop < loops_.size(); ++loop) {
    const bool has_warmed_up = loops_[loop].steps.all().steps > 0;
    for (const Turn turn : loops_[loop].loop.steps(calls, sites, has_warmed_up)) {
      const auto next = by_end.upper_bound(turn.begin);
      if (next == by_end.end() || next->second.turn.begin >= turn.end)
        by_end.emplace_hint(next, turn.end, Step{turn, loop});
    }
  }
  std::vector<Step> steps;
  steps.reserve(by_end.size());
  for (const auto& [end, step] : by_end) steps.push_back(step);
  return steps;
}

void Findings::attribute(std::span<const Call> calls, std::span<const Step> steps,
                         const Sites& sites, GraphGaps gaps) {
  std::vector<std::span<const Call>> steady;
  for (const Step& step : steps) steady.push_back(step.turn.of(calls));
  replays_.choose(steady.empty() ? std::span(&calls, 1) : std::span(steady), sites);

  Attribution& attribution =
      attribution_ ? *attribution_ : attribution_.emplace(calls.front().begin);
  std::size_t at = 0;
  const auto pass_to = [&](std::size_t end) {
    const auto between = Turn{std::exchange(at, end), end}.of(calls);
    attribution.add(between, sites, outside_);
    replays_.play(between, sites, gaps, outside_.savings);
  };
  for (auto step = steps.begin(); step != steps.end();) {
    pass_to(step->turn.begin);
    std::size_t first = at;
    const std::size_t loop = step->loop;
    LoopFindings& found = loops_[loop];
    for (; step != steps.end() && step->loop == loop && step->turn.begin == at;
         at = (step++)->turn.end) {
      const Ns begin = attribution.now();
      const StepBlock done = attribution.add(step->turn.of(calls), sites, found.totals);
      attribution.history().add_step(begin, attribution.now());
      if (found.loop.is_far_too_slow(done.time) &&
          done.time > found.steps_since_a_stop.all().time) {
        settle_the_last_stop(found);
        const Turn so_far{std::exchange(first, step->turn.end), step->turn.end};
        replays_.play(so_far.of(calls), sites, gaps, found.totals.savings);
        found.until_a_stop += std::exchange(found.totals, {});
        found.steps_since_a_stop = {};
      } else {
        found.steps_since_a_stop.add(done, begin);
      }
      found.steps.add(done, begin);
    }
    replays_.play(Turn{first, at}.of(calls), sites, gaps, found.totals.savings);
  }
  pass_to(calls.size());
  attribution.history().extend(attribution.now());
}

void Findings::add(std::span<Call> calls, Ns earliest_cut, Ns latest_cut, const Sites& sites,
                   GraphGaps gaps) {
  if (calls.empty()) return;
  bound_by_waits(calls);
  std::vector<Step> steps = find_steps(calls, sites);
  std::erase_if(steps, [&](const Step& step) { return calls[step.turn.end].called > latest_cut; });
  const bool ends_on_a_step = !steps.empty() && calls[steps.back().turn.end].called >= earliest_cut;
  const Ns cut = ends_on_a_step ? calls[steps.back().turn.end].called : latest_cut;
  const auto end =
      std::ranges::find_if(calls, [&](const Call& call) { return call.called >= cut; });
  calls = {calls.begin(), end};
  if (calls.empty()) return;
  std::erase_if(steps, [&](const Step& step) { return step.turn.end > calls.size(); });

  observed_.follow(calls);
  attribute(calls, steps, sites, gaps);
  cut_ = {cut, calls.back().end};
  for (const Call& call : calls) {
    if (is_launch(call.kind)) last_launch_ = std::max(last_launch_, call.done);
  }
}

const LoopFindings* Findings::main_loop() const {
  const auto found = std::ranges::max_element(loops_, {}, weighted_time);
  if (found == loops_.end() || found->steps.all().steps < least_steps) return nullptr;
  // A server may warm up in a loop, and then have none.
  const bool takes_much_time = 4 * found->steps.all().time >= last_launch_ - found->steps.begin();
  return takes_much_time || 2 * found->totals.work > outside_.work ? &*found : nullptr;
}

Totals Findings::whole_run() const {
  Totals totals = outside_;
  for (const LoopFindings& each : loops_) totals += each.totals;
  return totals;
}

}  // namespace launchbench::watch
