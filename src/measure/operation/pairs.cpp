#include "measure/operation/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "core/errors.hpp"
#include "core/pairing.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"
#include "launchbench/detail.hpp"
#include "measure/operation/gated.hpp"
#include "measure/sampling.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

constexpr std::array<PairedMetric, 2> round_trip_metrics{
    {{"call", Side::host}, {"complete", Side::both}}};
constexpr std::array<PairedMetric, 1> device_metrics{{{"device", Side::device}}};

struct Blocks {
  int samples;                  // in each
  std::array<int, 2> discards;  // before them, while the caches still hold the other side
  int rounds;
};

Blocks plan_blocks(const std::array<Contender, 2>& contenders, Duration budget, bool brief) {
  const auto fitting = [](Duration time, Duration cost, double least, double most) {
    return static_cast<int>(std::clamp(time / std::max<Duration>(cost, 1us), least, most));
  };
  const auto& [a, b] = contenders;
  const Duration longer = std::max(a.cost, b.cost);
  const Duration switching = std::min<Duration>(2.5 * longer, 200us);
  Blocks blocks{.samples = fitting(200us, longer, 1, 6),
                .discards = {fitting(switching, a.cost, 0, 16), fitting(switching, b.cost, 0, 16)},
                .rounds = 0};
  // Of a side's two blocks in a round, 1.25 on average follow one of the other side's.
  const Duration round = (a.cost * ((2 * blocks.samples) + (1.25 * blocks.discards[0]))) +
                         (b.cost * ((2 * blocks.samples) + (1.25 * blocks.discards[1])));
  blocks.rounds = fitting(budget, round, 1, brief ? 1 : 10'000);
  return blocks;
}

// Empties the two lists.
void add_round(Paired& paired, PairedMetric metric, std::vector<double>& of_a,
               std::vector<double>& of_b) {
  const auto [name, side] = metric;
  if (const double baseline = typical_time(of_a); baseline > 0) {
    paired.ratios.add(std::string(name) + "_ratio", side, typical_time(of_b) / baseline,
                      Unit::ratio);
  }
  for (const double time : of_a) paired.a.add(name, side, Duration(time));
  for (const double time : of_b) paired.b.add(name, side, Duration(time));
  of_a.clear();
  of_b.clear();
}

Contender round_trips_of(std::function<RoundTrip()> trip, Duration cost) {
  return {[trip = std::move(trip)] {
            const RoundTrip taken = trip();
            return std::array<Duration, 2>{taken.returned - taken.called,
                                           taken.completed - taken.called};
          },
          cost};
}

// What a take costs, set-up included. It also warms up.
Duration cost_of(const MeterState& meter, const std::function<void()>& take) {
  std::vector<double> costs;
  run_plan(
      meter.config(), {.samples = 50, .warm_up = 0, .budget = 500us},
      [&](bool /*keep*/) {
        const auto begin = Clock::now();
        take();
        costs.push_back(Duration(Clock::now() - begin).count());
      },
      1);
  return Duration(median(std::move(costs)));
}

Contender round_trips_of(const MeterState& meter, const std::function<RoundTrip()>& trip) {
  return round_trips_of(trip, cost_of(meter, trip));
}

Contender round_trips_of(const Subject& subject) {
  const auto trip = [&subject] { return subject.round_trip(); };
  return subject.behaviour.complete > 1ms ? round_trips_of(trip, subject.behaviour.complete)
                                          : round_trips_of(subject.meter, trip);
}

Paired against_plain(MeterState& meter, Contender other, Duration budget) {
  const nvtx::Range range("pairs");
  const auto trip = [&] { return meter.plain().round_trip(1); };
  return time_in_pairs(meter.config(), meter.random(), round_trip_metrics,
                       {round_trips_of(meter, trip), std::move(other)}, budget);
}

// One batch for both, so that their errors are the same.
Paired device_in_pairs(Subject& a, Subject& b, Duration budget) {
  if (a.behaviour.findings.no_device_time || b.behaviour.findings.no_device_time) return {};
  const int batch = std::min(a.batch(), b.batch());
  Readings remarks;
  std::vector<double> uncertainties;
  std::array<double, 2> handover_shares{};
  const auto contender = [&](Subject& subject, double& handover_share) {
    const auto take = [&] {
      const DeviceSample taken = sample_device(subject, batch);
      if (taken.is_interrupted) note_shared_gpu(remarks);
      if (taken.time > 0ns) {
        uncertainties.push_back(taken.uncertainty / taken.time);
        handover_share = taken.handover_error / taken.time;
      }
      return std::array{taken.time, Duration{}};
    };
    const Duration complete = subject.behaviour.complete;
    return Contender{take, complete > 1ms ? 1.5 * complete : cost_of(subject.meter, take)};
  };
  try {
    Paired paired =
        time_in_pairs(a.meter.config(), a.meter.random(), device_metrics,
                      {contender(a, handover_shares[0]), contender(b, handover_shares[1])}, budget);
    for (Metric& ratio : paired.ratios.metrics) {
      // The handover's error leans the same way on both sides.
      ratio.uncertainty =
          (2 * median(uncertainties)) +
          (std::abs(handover_shares[1] - handover_shares[0]) * summarise(ratio).value);
    }
    paired.ratios.merge(remarks);
    return paired;
  } catch (const StayedVoid& cause) {
    a.behaviour.findings.no_device_time = cause.what();
    return {};
  }
}

}  // namespace

Paired time_in_pairs(const MeterConfig& config, std::mt19937_64& random,
                     std::span<const PairedMetric> metrics,
                     const std::array<Contender, 2>& contenders, Duration budget) {
  const Blocks blocks = plan_blocks(contenders, budget, config.settings.brief);
  Paired paired;
  std::array<std::array<std::vector<double>, 2>, 2> samples;  // by side, and then by metric
  std::optional<std::size_t> last_side;
  for (int round = 0; round < blocks.rounds; ++round) {
    for (const std::size_t side : round_order(random)) {
      config.stop->check();
      const bool follows_itself = std::exchange(last_side, side) == side;
      for (int i = follows_itself ? 0 : -blocks.discards.at(side); i < blocks.samples; ++i) {
        const auto taken = contenders.at(side).take();
        for (std::size_t m = 0; m < metrics.size() && i >= 0; ++m) {
          samples.at(side).at(m).push_back(taken.at(m).count());
        }
      }
    }
    for (std::size_t m = 0; m < metrics.size(); ++m) {
      add_round(paired, metrics[m], samples[0].at(m), samples[1].at(m));
    }
  }
  return paired;
}

Readings ratios_to_plain(const Subject& subject, Duration budget) {
  return against_plain(subject.meter, round_trips_of(subject), budget).ratios;
}

Readings detail::measure_against_plain(const std::function<RoundTrip(cudaStream_t)>& trip,
                                       const PairPlan& plan) {
  MeterState meter;
  const auto take = [&] { return trip(meter.stream()); };
  if (plan.warm_up) plan.warm_up(meter.stream());
  Paired paired = against_plain(
      meter, plan.cost ? round_trips_of(take, *plan.cost) : round_trips_of(meter, take),
      plan.budget);
  return paired.b.merge(paired.ratios);
}

Paired single_calls_in_pairs(Subject& a, Subject& b, Duration budget) {
  const nvtx::Range range("pairs");
  Paired paired = time_in_pairs(a.meter.config(), a.meter.random(), round_trip_metrics,
                                {round_trips_of(a), round_trips_of(b)}, 0.65 * budget);
  const Paired device = device_in_pairs(a, b, 0.25 * budget);
  paired.a.merge(device.a);
  paired.b.merge(device.b);
  paired.ratios.merge(device.ratios);
  return paired;
}

}  // namespace launchbench
