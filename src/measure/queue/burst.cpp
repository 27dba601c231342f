#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "measure/queue/queue.hpp"
#include "measure/sampling.hpp"

namespace launchbench {

using namespace std::chrono_literals;

Readings measure_burst(Subject& subject, int launches) {
  if (launches < 1) throw std::invalid_argument("a burst needs at least one launch");
  const auto refuse_if_too_long = [&](Duration one) {
    if (launches == 1 || one * launches <= 2s) return;
    throw Skip(fmt::format("one burst of {} launches could take more than 2 s", launches));
  };
  // On a shared GPU a round trip is mostly the wait for a time slice, hence the shortest.
  refuse_if_too_long(subject.behaviour.complete > 20ms ? subject.behaviour.complete : 0ns);
  const MeterConfig& config = subject.meter.config();
  Duration one = Duration::max();
  run_plan(
      config, {.samples = 3, .warm_up = 200, .budget = 10ms},
      [&](bool /*keep*/) {
        const RoundTrip trip = subject.round_trip();
        one = std::min<Duration>(one, trip.completed - trip.called);
      },
      1);
  refuse_if_too_long(one);
  const int samples = std::clamp(1024 / launches, 1, 100);
  const bool is_long = one * launches > 5ms;
  return sample(
      config, {.samples = samples, .warm_up = is_long ? 0 : samples / 4, .budget = 4ms},
      [&](Readings& readings) {
        const RoundTrip trip = subject.round_trip(launches);
        readings.add("returned", Side::both, trip.returned - trip.called);
        readings.add("complete", Side::both, trip.completed - trip.called);
      },
      is_long ? 1 : 3);
}

Readings measure_burst(const Operation& operation, int launches) {
  MeterState meter;
  BoundOperation work = meter.bind(operation);
  Subject subject(meter, work);
  return measure_burst(subject, launches);
}

}  // namespace launchbench
