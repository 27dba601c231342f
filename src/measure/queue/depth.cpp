#include <algorithm>
#include <bit>
#include <stdexcept>

#include "device/nvtx.hpp"
#include "launchbench/gate.hpp"
#include "launchbench/measure.hpp"
#include "launchbench/resources.hpp"
#include "measure/queue/fill.hpp"
#include "measure/queue/queue.hpp"

namespace launchbench {
namespace {

using namespace std::chrono_literals;

class GatedStreams final : public HeldQueue {
 public:
  GatedStreams(const std::vector<Operation>& operations, std::size_t streams)
      : operations_(operations), streams_(streams) {}

  // Runs everything once, since a first use can stall behind the gate. Returns the shortest time
  // that one round of the operations took.
  Duration rehearse() {
    const nvtx::Range range("warm-up");
    Duration shortest = Duration::max();
    for (std::size_t round = 0; round < std::max<std::size_t>(3, streams_.size()); ++round) {
      shortest = std::min(shortest, time_round(round % streams_.size(), 1));
    }
    // On a shared GPU a round trip is mostly the wait for a time slice, which a batch pays once.
    return shortest < 20ms ? std::min(shortest, time_round(0, 16) / 16) : shortest;
  }

  // A stream's first trial can read low. This stands in for it where a trial takes long.
  void warm_streams() const {
    for (const Stream& stream : streams_) (void)plain_launch().time_round_trip(stream, 2048);
  }

  void shut() override {
    gate_.shut(streams_.front());
    for (std::size_t i = 1; i < streams_.size(); ++i) gate_.hold(streams_[i]);
  }
  Duration submit(std::size_t number) override {
    const std::size_t round = number / streams_.size();
    return operations_[round % operations_.size()].time_call(streams_[number % streams_.size()]);
  }
  void open() noexcept override { gate_.open(); }
  void drain() override {
    gate_.finish();
    check(cudaDeviceSynchronize(), "the operation");
  }

 private:
  [[nodiscard]] Duration time_round(std::size_t stream, int count) const {
    Duration total{};
    for (const Operation& operation : operations_) {
      const RoundTrip trip = operation.time_round_trip(streams_[stream], count);
      total += trip.completed - trip.called;
    }
    return total;
  }

  const std::vector<Operation>& operations_;
  std::vector<Stream> streams_;
  Gate gate_;
};

// Everything queued must also run, so a long operation gets a lower cap. It is a power of two, so
// that noise seldom changes it.
std::size_t cap_for(Duration round, std::size_t streams) {
  constexpr std::size_t most_in_a_stream = 8192;
  const auto affordable = static_cast<std::size_t>(2s / std::max<Duration>(round, 1us));
  return std::clamp<std::size_t>(std::bit_floor(affordable), 2, most_in_a_stream) * streams;
}

}  // namespace

Readings measure_depth(const MeterConfig& config, const std::vector<Operation>& operations,
                       int streams, const Behaviour& known) {
  if (operations.empty() || streams < 1) {
    throw std::invalid_argument("a depth needs at least one operation and one stream");
  }
  GatedStreams queue(operations, static_cast<std::size_t>(streams));
  const Duration round =
      std::max(queue.rehearse(), known.other_streams == 0 ? 0ns : known.complete);
  Trials plan{.cap = cap_for(round, static_cast<std::size_t>(streams)),
              .count = config.settings.brief ? 1 : 3};
  if (round > 200us) {
    queue.warm_streams();
    plan.calls_past_limit = static_cast<std::size_t>(25ms / round);
    plan.patience = std::max<Duration>(
        100ms, known.waits_in_most_calls() || known.overflows() ? 0ns : 2 * known.longest_call);
    plan.longest_repeated = 200ms;
  } else {
    plan.haste = 3ms;
  }
  Readings readings;
  for (Fill& result : run_trials(queue, *config.stop, plan)) {
    Readings trial;
    trial.add("depth", Side::both, static_cast<double>(result.depth), Unit::calls).at_least =
        !result.blocked;
    trial.series["call"] = std::move(result.calls);
    readings.merge(trial);
  }
  return readings;
}

Readings measure_depth(const std::vector<Operation>& operations, int streams) {
  return measure_depth(default_config(), operations, streams, {});
}

}  // namespace launchbench
