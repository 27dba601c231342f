#include "measure/queue/fill.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "device/nvtx.hpp"
#include "launchbench/error.hpp"
#include "measure/queue/blocked_host.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

Fill warm_up(HeldQueue& queue, const Stop& stop, const Trials& plan, Duration patience) {
  const nvtx::Range range("warm-up");
  return retaking([&] { return fill(queue, stop, plan.cap, 0, patience); });
}

// Where bytes are the limit, the count depends on where in the driver's buffer a trial begins. So
// each begins straight after the call that blocked in the one before, and only the last goes on
// past the limit. The warm-up, if it is given, counts as a trial where the next one bears it out.
std::vector<Fill> counted_trials(HeldQueue& queue, const Stop& stop, const Trials& plan,
                                 Duration patience, Duration last_patience,
                                 std::optional<Fill> first = {}) {
  std::vector<Fill> results;
  for (int left = plan.count; left > 0; --left) {
    results.push_back(retaking([&] {
      return left == 1 ? fill(queue, stop, plan.cap, plan.calls_past_limit, last_patience)
                       : fill(queue, stop, plan.cap, 0, patience);
    }));
    if (first && left > 2 && first->depth == results.front().depth) {
      results.push_back(std::move(*first));
      --left;
    }
    first.reset();
  }
  return results;
}

// Makes the calls up to the one that blocked with the queue open, in two halves so that it can't
// fill.
Duration slowest_call(HeldQueue& queue, const Stop& stop, const std::vector<Fill>& trials) {
  if (std::ranges::none_of(trials, &Fill::blocked)) return 0ns;
  const std::size_t calls = std::ranges::max_element(trials, {}, &Fill::depth)->depth + 1;
  const nvtx::Range range("check");
  Duration slowest{};
  for (std::size_t number = 0; number < calls; ++number) {
    stop.check();
    slowest = std::max(slowest, queue.submit(number));
    if (number == (calls - 1) / 2 || number == calls - 1) queue.drain();
  }
  return slowest;
}

// A hiccup of the host could stop a hasty trial anywhere, but not just where the patient one stops.
// Where bytes are the limit, trials differ by a call.
bool agree(const std::vector<Fill>& trials) {
  const Fill& patient = trials.back();
  return std::ranges::all_of(trials, [&](const Fill& each) {
    return each.blocked == patient.blocked && each.depth + 1 >= patient.depth &&
           each.depth <= patient.depth + 1;
  });
}

}  // namespace

Fill fill(HeldQueue& queue, const Stop& stop, std::size_t cap, std::size_t calls_past_limit,
          Duration patience) {
  const Duration longest_fill = 730ms - patience;  // leaves the detector time before the deadline

  Fill result;
  bool was_cut_short = false;
  auto& calls = result.calls;
  calls.reserve(cap + calls_past_limit);
  {
    const nvtx::Range range("fill");
    queue.shut();
    const auto deadline = Clock::now() + longest_fill;
    StallDetector detector(patience, stop, freeing_the_host([&] { queue.open(); }));
    while (calls.size() < cap && !detector.has_stalled() && Clock::now() < deadline) {
      calls.push_back(queue.submit(calls.size()));
      detector.advance();
    }
    // The detector's thread is joined only after these, so that they follow without a pause.
    const std::size_t end =
        detector.has_stalled() ? std::min(cap, calls.size() + calls_past_limit) : 0;
    while (calls.size() < end && !stop.requested()) calls.push_back(queue.submit(calls.size()));
    const auto stalled_at = detector.finish();
    result.depth = stalled_at.value_or(calls.size());
    result.blocked = result.depth < calls.size();
    was_cut_short = !result.blocked && calls.size() < cap && detector.saw_a_pause();
    queue.open();
  }
  const nvtx::Range range("drain");
  queue.drain();
  stop.check();
  if (was_cut_short) throw VoidSample("the process was paused while the queue was being filled");
  return result;
}

std::vector<Fill> run_trials(HeldQueue& queue, const Stop& stop, const Trials& plan) {
  if (plan.haste && plan.count > 1) {
    const Duration patience = plan.patience / 2;
    const auto begin = Clock::now();
    std::optional<Fill> first = warm_up(queue, stop, plan, *plan.haste);
    if (Clock::now() - begin < plan.worth_sparing) first.reset();
    std::vector<Fill> results =
        counted_trials(queue, stop, plan, *plan.haste, patience, std::move(first));
    if (agree(results) && slowest_call(queue, stop, results) < patience / 2) return results;
  }
  for (Duration patience = plan.patience; patience <= 500ms;) {
    const auto begin = Clock::now();
    Fill first = warm_up(queue, stop, plan, patience);
    if (Clock::now() - begin - patience > plan.longest_repeated) return {std::move(first)};
    std::vector<Fill> results = counted_trials(queue, stop, plan, patience, patience);
    const Duration slowest = slowest_call(queue, stop, results);
    if (slowest < patience / 2) return results;
    patience = 4 * slowest;
  }
  throw Skip("some calls are so slow on an idle device that they can't be told from blocked ones");
}

}  // namespace launchbench
