#include "watch/findings.hpp"

#include <algorithm>

#include "watch/queue/bounds.hpp"

namespace launchbench::watch {
namespace {

constexpr std::int64_t least_steps = 3;

double weighted_time(const LoopFindings& found) {
  return found.loop.weight() * static_cast<double>(found.steps.all().time);
}

}  // namespace

std::size_t Findings::adopt(Loop loop) {
  auto place = std::ranges::find_if(
      loops_, [&](const LoopFindings& each) { return each.loop.is_like(loop); });
  if (place != loops_.end()) {
    place->loop = std::move(loop);
  } else if (loops_.size() < most_loops) {
    place = loops_.insert(place, {std::move(loop)});
  } else {
    place = std::ranges::min_element(loops_, {}, weighted_time);
    outside_ += place->totals;
    *place = {std::move(loop)};
  }
  return static_cast<std::size_t>(place - loops_.begin());
}

std::vector<Findings::Step> Findings::find_steps(std::span<const Call> calls, const Sites& sites) {
  std::ranges::stable_sort(loops_, std::greater{}, weighted_time);
  std::vector<Step> steps;
  std::vector<bool> is_taken(calls.size());
  const auto take_steps_of = [&](std::size_t loop) {
    for (const Turn turn :
         loops_[loop].loop.steps(calls, sites, loops_[loop].steps.all().steps > 0)) {
      const auto begin = is_taken.begin() + static_cast<std::ptrdiff_t>(turn.begin);
      const auto end = is_taken.begin() + static_cast<std::ptrdiff_t>(turn.end);
      if (std::find(begin, end, true) != end) continue;
      std::fill(begin, end, true);
      steps.push_back({turn, loop});
    }
  };
  for (std::size_t loop = 0; loop < loops_.size(); ++loop) take_steps_of(loop);

  // Another loop may lie in the longest stretch that is left.
  const auto by_time = [](const Step& step) { return step.turn.begin; };
  std::ranges::sort(steps, {}, by_time);
  std::span<const Call> left;
  for (std::size_t i = 0, begin = 0; i <= steps.size(); ++i) {
    const std::size_t end = i < steps.size() ? steps[i].turn.begin : calls.size();
    if (end - begin > left.size()) left = calls.subspan(begin, end - begin);
    if (i < steps.size()) begin = steps[i].turn.end;
  }
  if (auto loop = 8 * left.size() > calls.size() ? Loop::find(left, sites) : std::nullopt) {
    take_steps_of(adopt(std::move(*loop)));
    std::ranges::sort(steps, {}, by_time);
  }
  return steps;
}

void Findings::attribute(std::span<const Call> calls, std::span<const Step> steps,
                         const Sites& sites, GraphGaps gaps) {
  std::vector<std::span<const Call>> steady;
  for (const Step& step : steps) steady.push_back(step.turn.of(calls));
  replays_.choose(steady.empty() ? std::span(&calls, 1) : std::span(steady), sites);

  if (!attribution_) attribution_.emplace(calls.front().begin);
  std::size_t at = 0;
  const auto pass_to = [&](std::size_t end) {
    const auto between = Turn{std::exchange(at, end), end}.of(calls);
    attribution_->add(between, sites, outside_);
    replays_.play(between, sites, gaps, outside_.savings);
  };
  for (auto step = steps.begin(); step != steps.end();) {
    pass_to(step->turn.begin);
    const std::size_t first = at;
    const std::size_t loop = step->loop;
    LoopFindings& found = loops_[loop];
    for (; step != steps.end() && step->loop == loop && step->turn.begin == at;
         at = (step++)->turn.end) {
      const Ns begin = attribution_->now();
      found.steps.add(attribution_->add(step->turn.of(calls), sites, found.totals), begin);
      attribution_->history().add_step(begin, attribution_->now());
    }
    replays_.play(Turn{first, at}.of(calls), sites, gaps, found.totals.savings);
  }
  pass_to(calls.size());
  attribution_->history().extend(attribution_->now());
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
