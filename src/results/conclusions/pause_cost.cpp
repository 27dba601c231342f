// What makes a launch after a pause slow, from the latency/kernel/after: rows.
//
// On some hosts a sleep costs either little or much, at random, so that the interval of its median
// is very wide. Rows are therefore compared by the ranks of their repetitions.
#include "core/statistics.hpp"
#include "results/conclusions/causes.hpp"

namespace launchbench {
namespace {

// The repetitions of the rows that make one kind of pause. They are judged by their ratio to the
// plain launch, which has no drift.
class AfterPause {
 public:
  AfterPause(const Json& measurements, std::initializer_list<const char*> axes) {
    for (const char* axis : axes) {
      const Json metrics = trusted_metrics(measurements, std::string("latency/kernel/") + axis);
      if (!metrics.contains("complete_ratio")) continue;
      call_.add(metrics.at("call"), metrics.at("call_ratio"));
      complete_.add(metrics.at("complete"), metrics.at("complete_ratio"));
    }
  }

  [[nodiscard]] bool is_measured() const {
    return complete_.ratios.size() >= min_values_for_interval();
  }
  [[nodiscard]] double ratio() const { return median(complete_.ratios); }
  [[nodiscard]] Interval interval() const { return median_interval(complete_.ratios); }
  [[nodiscard]] Json complete_if(bool wanted) const {
    return wanted && is_measured() ? Json(median(complete_.times)) : Json();
  }

  // The ratio that has this share of the extra time.
  [[nodiscard]] double ratio_at(double share) const { return 1 + (share * (ratio() - 1)); }

  // Whether it is certainly cheaper than `sleep`, and has less than that share of its extra time.
  [[nodiscard]] bool is_below(double share, const AfterPause& sleep) const {
    return is_measured() && ratio() < sleep.ratio_at(share) &&
           ranks_lower(complete_.ratios, sleep.complete_.ratios);
  }

  // Whether most of the extra time passes before the launch call returns.
  [[nodiscard]] bool is_slow_to_return() const { return call_.extra() > complete_.extra() / 2; }

 private:
  struct Repetitions {
    std::vector<double> times;
    std::vector<double> ratios;

    void add(const Json& time, const Json& ratio) {
      for (const double each : time.at("medians")) times.push_back(each);
      for (const double each : ratio.at("medians")) ratios.push_back(each);
    }
    [[nodiscard]] double extra() const { return median(times) * (1 - (1 / median(ratios))); }
  };

  Repetitions call_;
  Repetitions complete_;
};

// Spinning leaves the GPU just as idle, and a busy GPU leaves the thread just as asleep.
const char* cause_of_pause_cost(const AfterPause& sleep, const AfterPause& spin,
                                const AfterPause& busy_gpu, const AfterPause& cache_flush) {
  if (!spin.is_measured() || !busy_gpu.is_measured()) return "unknown";
  const double half = sleep.ratio_at(0.5);
  if (busy_gpu.is_below(0.5, sleep)) return spin.ratio() > half ? "gpu_idle" : "unknown";
  const bool spinning_cures = spin.is_below(0.5, sleep);
  // A PCIe link that wakes slowly would outlast a busy GPU too, but would not delay the call.
  const bool stays_in_the_call = busy_gpu.ratio() > half && busy_gpu.is_slow_to_return();
  if (!spinning_cures && !stays_in_the_call) return "unknown";
  if (cache_flush.is_measured() &&
      cache_flush.interval().low > std::max(half, busy_gpu.ratio_at(0.5))) {
    return "host_caches";
  }
  return spinning_cures ? "host_sleep" : "host";
}

}  // namespace

Json pause_cost_figures(const Json& measurements) {
  if (!AfterPause(measurements, {"after:sleep"}).is_measured()) return {};
  const AfterPause sleep(measurements, {"after:sleep", "quiet_ns:10000000"});
  const AfterPause spin(measurements, {"after:spin"});
  const AfterPause busy_gpu(measurements, {"after:sleep_busy_gpu"});
  const AfterPause cache_flush(measurements, {"after:cache_flush"});
  const AfterPause warm_up(measurements, {"after:sleep_warm_up"});
  const bool is_small = sleep.interval().high <= 1.2;
  const bool is_certain = !is_small && sleep.interval().low > 1.1;
  const char* cause = is_small ? "none" : "too_noisy";
  if (is_certain) cause = cause_of_pause_cost(sleep, spin, busy_gpu, cache_flush);
  const auto if_it_helps = [&](const AfterPause& remedy) {
    return remedy.complete_if(is_certain && remedy.is_below(0.75, sleep));
  };
  return {{"cause", cause},
          {"complete_ns", sleep.complete_if(true)},
          {"complete_ratio", sleep.ratio()},
          {"cache_flush_ns", cache_flush.complete_if(is_certain)},
          {"spin_ns", if_it_helps(spin)},
          {"busy_gpu_ns", if_it_helps(busy_gpu)},
          {"warm_up_ns", if_it_helps(warm_up)}};
}

}  // namespace launchbench
