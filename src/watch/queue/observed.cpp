#include "watch/queue/observed.hpp"

#include "watch/queue/bounds.hpp"

namespace launchbench::watch {

void Observed::run(Call& work) {
  const bool is_awaited = work.awaited != marker::none;
  const Ns ready = progress_.ready(work);
  const Ns queued = is_awaited ? work.called : std::min(work.end, work.returned);
  // Work can start while a long call is still under way, as a large graph's does.
  const Ns launched =
      std::clamp(work.due - work.estimate - work.gate - launch_latency, work.called, queued);
  const Ns start = std::max(launched + launch_latency, ready) + work.gate;
  const Ns expected = start + work.estimate;
  const Ns earliest = std::min(work.earliest_done, work.due);
  const bool is_believed = earliest - expected <= work.most_unexplained;
  const Ns done = std::min(is_believed ? std::max(expected, earliest) : expected, work.latest_done);
  work.done = std::max({done, ready, launched});
  work.run = std::max<Ns>(work.done - start, 0);
  work.unexplained = std::max<Ns>(work.done - expected, 0);
  work.alone = std::clamp<Ns>(work.done - progress_[marker::all_work], 0, work.run);
  work.head_start = (is_awaited ? work.begin : work.end) - launched;
  if (is_awaited) work.estimate = work.run;
  work.depth = std::min(queues_.depth(work.stream, queued) + 1, queues_.limit());
  queues_.push(work.stream, work.done);
  progress_.finish(work, work.done);
}

// Events and large parameters fill a queue too, so a launch may block well before the limit.
void Observed::find_cost_of_launch(Call& launch) {
  Ns& usual = usual_cost_.at(static_cast<std::size_t>(launch.kind));
  if (4 * launch.depth < queues_.limit()) {
    if (launch.holds_host) usual += (std::min(launch.cost, (2 * usual) + 1000) - usual) / 16;
  } else if (launch.cost > 2 * usual) {
    launch.is_blocked = 8 * launch.depth > 5 * queues_.limit();
    launch.cost = usual;
  }
}

void Observed::find_cost_of_wait(Call& wait) const {
  const Ns reached = progress_[wait.awaited];
  wait.early = std::max<Ns>(reached - wait.end, 0);
  wait.cost = std::clamp<Ns>(wait.end - reached, 0, wait.cost);
  if (returns_at_once(wait)) wait.overstay = std::max<Ns>(wait.cost - longest_return, 0);
  // The same pause holds JAX's wait and its way to the next launch.
  if (wait.kind == Kind::pause) wait.overstay = wait.cost;
}

void Observed::follow(std::span<Call> calls) {
  for (Call& call : calls) {
    call.cost = call.end - call.begin;
    if (call.effect == Effect::work) {
      run(call);
    } else {
      progress_.order(call);
    }
    if (call.awaited != marker::none) {
      if (call.holds_host) find_cost_of_wait(call);
    } else if (call.effect == Effect::work) {
      find_cost_of_launch(call);
    }
  }
}

}  // namespace launchbench::watch
