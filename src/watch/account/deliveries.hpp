// Tells input that is made ahead, at its own pace, from input that is made only when it is asked
// for.
//
// If it is made ahead, the host sleeps for less by as much as it has worked for longer. If not, the
// sleep is as long as ever. So the sleep plus half of the work falls in the first case, and rises
// in the second. Only those signs are counted, so that no stall outweighs the rest.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "watch/calls/call.hpp"

namespace launchbench::watch {

class Deliveries {
 public:
  // For each call in turn. Gives 1 if it speaks for input on demand, -1 if against, and else 0.
  int vote(const Call& call, const Sites& sites) {
    // A loader is known to work ahead.
    has_slept_ = has_slept_ || (call.is_receiving && !sites[call.site].idioms.loads_input);
    if (call.kind == Kind::pause || !call.holds_host) return 0;
    // The whole gap counts as the sleep, since its ends are exact and a pause's are not.
    const Ns fell_asleep = std::exchange(last_end_, call.end);
    if (!std::exchange(has_slept_, false)) return 0;
    const Round now{fell_asleep - std::exchange(woke_, call.begin), call.begin - fell_asleep};
    const Round before = std::exchange(last_, now);
    // Requests that come at random owe nothing to the work either, but their sleeps are far apart.
    if (std::max(now.sleep, before.sleep) > 2 * std::min(now.sleep, before.sleep)) return -1;
    const Ns more_work = now.work - before.work;
    // A sleep that no look at the stack has met passes for work.
    if (std::abs(more_work) > std::min(now.sleep, before.sleep)) return 0;
    return sign(more_work) * sign((2 * (now.sleep - before.sleep)) + more_work);
  }

 private:
  struct Round {
    Ns work = 0;
    Ns sleep = 0;  // that followed it
  };

  static int sign(Ns value) { return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0); }

  Round last_;
  Ns last_end_ = 0;
  Ns woke_ = 0;
  bool has_slept_ = false;
};

}  // namespace launchbench::watch
