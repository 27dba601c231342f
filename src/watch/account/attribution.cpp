#include "watch/account/attribution.hpp"

namespace launchbench::watch {

Ns Attribution::advance(Ns until) {
  const Ns time = std::max<Ns>(until - now_, 0);
  now_ += time;
  return time;
}

void Attribution::add_idleness(Ns until, Cause cause, SiteTotals& site, Account& account) {
  const Ns time = advance(until);
  const Ns avoidable = std::min(time, lost_lead_);
  lost_lead_ -= avoidable;
  account[cause == Cause::launches || cause == Cause::host_work ? lost_to_ : cause] += avoidable;
  account[cause] += time - avoidable;
  site.idle += time;
}

void Attribution::add_host_time(const Call& call, SiteTotals& site, Account& account) {
  add_idleness(call.end - call.overstay, call.holds_host ? call.on_host : Cause::launches, site,
               account);
  add_idleness(call.end, call.kind == Kind::pause ? Cause::launches : Cause::unknown, site,
               account);
}

void Attribution::add_work(const Call& work, SiteTotals& site, Totals& totals) {
  Account& account = totals.account;
  const Ns start = work.done - work.run;
  add_idleness(start - work.gate, work.awaited != marker::none ? Cause::waits : Cause::launches,
               site, account);
  account[Cause::tracer] += advance(start);
  // A collective takes as long as its slowest rank, so its samples can't foretell it.
  const Ns known_end = work.done - (work.on_device == Cause::collectives ? 0 : work.unexplained);
  const Ns alone_from = now_;
  account[work.on_device] += advance(known_end);
  history_.add_work(alone_from, now_);

  Stretch& other = besides_kernels_;
  if (work.on_device == Cause::kernels) {
    const Ns overlap = std::min(known_end, other.end) - std::max(start, other.begin);
    const Ns moved = std::clamp<Ns>(overlap, 0, account[other.cause]);
    account[other.cause] -= moved;
    account[Cause::kernels] += moved;
    if (moved > 0) other.begin = known_end;
  } else if (now_ > alone_from) {
    const bool continues = other.cause == work.on_device && other.end == alone_from;
    other = {work.on_device, continues ? std::min(other.begin, alone_from) : alone_from, now_};
  }
  account[Cause::unknown] += advance(work.done);

  site.device += work.estimate;
  site.error += work.error;
  totals.estimated += work.estimate;
  totals.confirmed += known_end - start;
  totals.leads.add(start - std::min(work.end, work.returned));
  totals.deepest = std::max(totals.deepest, work.depth);
  ++totals.work;
  totals.untimed += work.is_timed ? 0 : 1;
  totals.blocked_launches += work.is_blocked ? 1 : 0;
  history_.add_depth(work.end, work.done, work.depth);
  last_done_ = std::max(last_done_, work.done);
}

void Attribution::add_wait(const Call& wait, Totals& totals) {
  WaitTotals& place = totals.waits[wait.place];
  if (place.count == 0) place.site = wait.site;
  place.count += wait.begins_a_wait ? 1 : 0;
  place.blocked += wait.returned - wait.called - (wait.kind == Kind::pause ? wait.overstay : 0);
  if (!wait.holds_host) return;
  if (wait.begins_a_wait && last_done_ <= wait.end) ++totals.emptying_waits;
  const Ns length = wait.end - wait.begin - wait.overstay;
  if (length >= lost_lead_) lost_to_ = wait.on_host;
  // Waits with no launch between them are one stop. A short stop does not undo a long one.
  lost_lead_ = std::exchange(has_launched_since_, false) ? std::max(lost_lead_, length)
                                                         : lost_lead_ + length;
}

StepBlock Attribution::add(std::span<const Call> calls, const Sites& sites, Totals& totals) {
  totals.sites.resize(sites.size());
  const Ns began = now_;
  const Ns worked = totals.account.work();
  StepBlock sum{.steps = 1};
  for (const Call& call : calls) {
    SiteTotals& site = totals.sites[call.site];
    const bool is_work = call.effect == Effect::work;
    const bool waits = call.awaited != marker::none;
    add_idleness(call.begin - call.watching, Cause::launches, site, totals.account);
    add_idleness(call.begin, Cause::tracer, site, totals.account);
    if (is_work) add_work(call, site, totals);
    if (waits) add_wait(call, totals);
    add_host_time(call, site, totals.account);

    has_launched_since_ = has_launched_since_ || (is_work && !waits);
    sum.votes_for_on_demand += deliveries_.vote(call, sites);

    const auto count = [](bool condition, std::int64_t& here, std::int64_t& in_all) {
      here += condition ? 1 : 0;
      in_all += condition ? 1 : 0;
    };
    ++site.calls;
    count(is_work && is_launch(call.kind), site.launches, sum.launches);
    count(call.begins_a_wait, site.waits, sum.waits);
    count(call.kind == Kind::allocate && allocates(sites[call.site].first), site.allocations,
          sum.allocations);
    const Ns length = call.end - call.begin;
    site.host += call.dispatch + length;
    if (call.kind != Kind::pause || call.on_host == Cause::launches || waits) continue;
    site.paused += length;
    site.pauses += call.goes_on_pausing ? 0 : 1;
    if (call.on_host == Cause::input) site.loading += length;
    if (call.is_receiving) {
      totals.receiving += length;
      sum.stalls = 1;
    }
  }
  sum.time = now_ - began;
  sum.device = totals.account.work() - worked;
  return sum;
}

}  // namespace launchbench::watch
