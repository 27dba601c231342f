#include "watch/queue/bounds.hpp"

#include <ranges>

#include "watch/queue/queues.hpp"

namespace launchbench::watch {
namespace {

// A pause's end is known only roughly, and loading code may not have waited at all.
bool proves_an_end(const Call& call) {
  return call.awaited != marker::none && call.kind != Kind::pause && call.kind != Kind::load &&
         call.kind != Kind::wait_outside;
}

void set_latest_ends(std::span<Call> calls) {
  std::vector<Ns> latest(Markers::count, never);
  const auto lower = [&](Marker marker, Ns time) {
    if (marker != marker::none) latest[marker] = std::min(latest[marker], time);
  };
  for (Call& call : std::views::reverse(calls)) {
    // A small upload may be staged, and return before the work ahead of it has ended.
    if (proves_an_end(call) && !call.is_upload) lower(call.awaited, call.returned);
    if (call.effect == Effect::record) lower(call.after, std::exchange(latest[call.stream], never));
    if (call.effect != Effect::work && call.effect != Effect::await) continue;
    call.latest_done = std::min(
        {call.latest_done, latest[call.stream], latest[call.also], latest[marker::all_work]});
    lower(call.after, call.latest_done);
    if (call.effect == Effect::work) lower(call.stream, call.latest_done);
    if (proves_an_end(call)) call.latest_done = std::min(call.latest_done, call.returned);
  }
}

void set_earliest_ends(std::span<Call> calls) {
  using Ending = std::pair<Ns, Call*>;
  Progress<Ending> progress({-never, nullptr});
  const auto hold_to = [](Call* work, const Call& wait, Ns end) {
    if (work == nullptr || end <= std::max(wait.begin, work->earliest_done)) return;
    work->earliest_done = end;
    // A wait that was only a little slow is no sign that the GPU had been busy for long.
    work->most_unexplained = std::max(work->most_unexplained, 10 * (end - wait.begin));
  };
  for (Call& call : calls) {
    const bool is_work = call.effect == Effect::work;
    const Ending last = is_work ? progress.ready(call) : progress[call.awaited];
    if (returns_at_once(call))
      hold_to(last.second, call, call.returned - longest_return - call.estimate);
    if (is_work) {
      const Ns done = std::max(last.first, call.begin) + call.estimate;
      progress.finish(call, {std::max(std::min(done, call.latest_done), last.first), &call});
    } else {
      progress.order(call);
    }
  }
}

}  // namespace

bool returns_at_once(const Call& call) {
  return proves_an_end(call) && !is_query(call.kind) && call.kind != Kind::free;
}

void bound_by_waits(std::span<Call> calls) {
  set_latest_ends(calls);
  set_earliest_ends(calls);
}

}  // namespace launchbench::watch
