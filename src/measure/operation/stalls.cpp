// Why an operation stands still while the device is held, and how often.
#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"
#include "measure/gates/stall_counter.hpp"
#include "measure/operation/study.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// How often a call stalls for one cause, from the count in each of some calls.
double stall_rate(const std::vector<double>& counts) {
  std::vector<std::size_t> stalled;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) stalled.push_back(i);
  }
  if (stalled.size() < 2) return 0;  // one may be the host's hiccup
  if (stalled.size() == counts.size()) return std::floor(median(counts));
  double after_first = 0;
  for (std::size_t i = 1; i < stalled.size(); ++i) after_first += counts[stalled[i]];
  return after_first / static_cast<double>(stalled.back() - stalled.front());
}

// Holds one call, with that many empty kernels ahead of it. Longer ones would keep the queue full
// while they drain, and so leave no room for the next gate.
CallStalls hold_a_call(const Subject& subject, StallCounter& counter, int padding,
                       Duration patience) {
  const Scope padded = subject.scope == Scope::library ? Scope::library : Scope::stream;
  const auto call = [&] {
    if (padding > 0) subject.meter.device().empty_launch(padded).call(padding);
    subject.work.call(1);
  };
  return retaking([&] {
    subject.prepare();
    return counter.count(call, patience + (padding * 10us));
  });
}

// The gate can't outlast such a call, so a stall proves nothing. But a wait makes the call longer.
Stalls stalls_of_a_slow_call(const Subject& subject, StallCounter& counter, int padding) {
  const CallStalls seen = hold_a_call(subject, counter, padding, 700ms);
  const bool was_longer = seen.length > (1.05 * subject.behaviour.longest_call) + 20ms;
  const bool waits = (was_longer && seen.waits > 0) || seen.ends_in_an_unheld_wait;
  return {.waits = waits ? 1.0 : 0.0,
          .full_queues = static_cast<double>(seen.full_queues),
          .at_least = true};
}

CallStalls hold_empty_kernels(const Subject& subject, StallCounter& counter, int count) {
  Workload& plain = subject.meter.device().empty_launch(Scope::stream);
  return retaking([&] { return counter.count([&] { plain.call(count); }, 12ms); });
}

// CUDA does not promise it, so it is tried on a queue that is surely full.
bool a_full_queue_holds_up_a_query(const Subject& subject, StallCounter& counter) {
  return hold_empty_kernels(subject, counter, 1500).held_up_a_query;
}

// A queue that holds little but padding drains at once, and so passes for a lock.
bool has_room_for(const Subject& subject, StallCounter& counter, int padding) {
  const CallStalls seen = hold_empty_kernels(subject, counter, 3 * padding);
  return seen.waits + seen.full_queues == 0;
}

constexpr Duration hiccup = 10ms;

// Also returns how many calls it made.
std::pair<Stalls, std::size_t> count_stalls(const Subject& subject, StallCounter& counter,
                                            std::size_t calls, int padding, Duration patience) {
  std::vector<double> waits;
  std::vector<double> full_queues;
  std::size_t stalled = 0;
  bool at_least = false;
  bool polls = false;
  std::optional<bool> query_tells;
  const auto has_enough = [&] {
    const std::size_t made = waits.size();
    if (stalled == made) return made >= std::min<std::size_t>(calls, 3);
    // A lone stall gets as many calls again to repeat itself in.
    return stalled >= 4 || made >= (stalled == 1 ? 2 * calls : calls);
  };
  while (!has_enough()) {
    // Until stalls are the rule, the patience must also outlast a hiccup of the host's.
    const Duration margin = stalled > 0 && stalled == waits.size() ? 0ms : hiccup;
    const CallStalls seen = hold_a_call(subject, counter, padding, patience + margin);
    // Another stream's full queue would let the query through too.
    if (seen.doubtful > 0 && subject.scope == Scope::stream && !query_tells) {
      query_tells = a_full_queue_holds_up_a_query(subject, counter);
    }
    const int locks = query_tells.value_or(false) ? seen.doubtful : 0;
    waits.push_back(seen.waits + locks);
    full_queues.push_back(seen.full_queues - locks);
    stalled += seen.waits + seen.full_queues > 0 ? 1 : 0;
    at_least = at_least || seen.at_least;
    polls = polls || seen.polls;
  }
  Stalls stalls{.waits = stall_rate(waits), .full_queues = stall_rate(full_queues), .polls = polls};
  // In the other calls, a full queue may have hidden the wait.
  stalls.at_least = at_least || (stalls.full_queues >= 1 && stalls.waits > 0 && stalls.waits < 1);
  return {stalls, waits.size()};
}

Duration longest_of(const Subject& subject, std::size_t calls) {
  Duration longest{};
  for (std::size_t i = 0; i < calls; ++i) {
    subject.meter.stop().check();
    const RoundTrip trip = subject.round_trip();
    longest = std::max<Duration>(longest, trip.returned - trip.called);
  }
  return longest;
}

Stalls confirmed_stalls(Subject& subject, StallCounter& counter, std::size_t calls, int padding) {
  for (int tries = 1;; ++tries) {
    const Duration patience = (1.5 * subject.behaviour.longest_call) + 1ms;
    if (patience > 700ms) return stalls_of_a_slow_call(subject, counter, padding);
    const auto [stalls, made] = count_stalls(subject, counter, calls, padding, patience);
    if (stalls.waits == 0 || tries == 3) return stalls;
    // The control. A host can be slower than in the warm-up, as when a data loader has run dry.
    const Duration longest = longest_of(subject, made);
    if (longest < 0.9 * (patience + (stalls.waits < 1 ? hiccup : 0ms))) return stalls;
    subject.behaviour.longest_call = longest;
  }
}

}  // namespace

Stalls find_stalls(Subject& subject, std::size_t calls) {
  const nvtx::Range range("stalls");
  StallCounter counter(subject.meter.device(), subject.gate_mode(), subject.meter.stop());
  Stalls stalls = confirmed_stalls(subject, counter, calls, 0);
  if (stalls.full_queues == 0 || (stalls.at_least && stalls.waits >= 1)) return stalls;
  // A wait that begins while the queue is full passes for a launch that the queue blocks. Behind
  // some other kernels, the queue fills at other places in the call.
  constexpr int padding = 128;
  if (!has_room_for(subject, counter, padding)) return stalls;
  const Stalls padded = confirmed_stalls(subject, counter, calls, padding);
  if (padded.waits > stalls.waits) {
    stalls.waits = padded.waits;
    stalls.at_least = padded.at_least;
    stalls.polls = stalls.polls || padded.polls;
  }
  return stalls;
}

}  // namespace launchbench
