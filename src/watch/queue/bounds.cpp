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

struct Deadline {
  void lower(Deadline other) { *this = {std::min(latest, other.latest), std::min(due, other.due)}; }

  Ns latest = never;
  Ns due = never;
};

void set_latest_ends(std::span<Call> calls) {
  std::vector<Deadline> deadlines(Markers::count);
  for (Call& call : std::views::reverse(calls)) {
    // A small upload may be staged, and return before the work ahead of it has ended.
    if (proves_an_end(call) && !call.is_upload)
      deadlines[call.awaited].lower({call.returned, call.returned});
    if (call.effect == Effect::record)
      deadlines[call.after].lower(std::exchange(deadlines[call.stream], {}));
    if (call.effect != Effect::work && call.effect != Effect::await) continue;
    Deadline own{call.latest_done, call.latest_done};
    for (const Marker marker : {call.stream, call.also, marker::all_work})
      own.lower(deadlines[marker]);
    call.latest_done = proves_an_end(call) ? std::min(own.latest, call.returned) : own.latest;
    call.due = own.due;
    if (call.awaited == marker::none) own.due -= call.estimate;
    if (call.after != marker::none) deadlines[call.after].lower(own);
    if (call.effect == Effect::work) deadlines[call.stream].lower(own);
  }
}

void set_earliest_ends(std::span<Call> calls) {
  using Ending = std::pair<Ns, Call*>;
  Progress<Ending> progress({-never, nullptr});
  const auto hold_to = [](Call* work, const Call& wait, Ns end) {
    if (work == nullptr || end <= std::max(wait.called, work->earliest_done)) return;
    work->earliest_done = end;
    // A wait that was only a little slow is no sign that the GPU had been busy for long.
    work->most_unexplained = std::max(work->most_unexplained, 10 * (end - wait.called));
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
