#include "measure/meter.hpp"

#include <stdexcept>
#include <utility>

#include "core/statistics.hpp"
#include "device/context.hpp"
#include "launchbench/detail.hpp"
#include "measure/operation/comparison.hpp"
#include "measure/operation/latency.hpp"
#include "os/rank.hpp"

namespace launchbench {
namespace {

MeterConfig& config_of_this_thread() {
  thread_local MeterConfig config;
  return config;
}

MeterConfig config_for(MeterOptions& options) {
  if (options.budget && !(*options.budget > Duration::zero())) {
    throw std::invalid_argument("a budget must be more than zero");
  }
  MeterConfig config = default_config();
  config.settings.budget = options.budget;
  config.settings.calls = calls_for_this_process(options.calls);
  config.may_change_stream = !options.stream;
  if (options.stream) {
    config.calibration = std::make_shared<Calibration>();
    config.calibration->borrow(*options.stream);
  }
  config.settings.cold_l2 = config.settings.cold_l2 || options.cold_l2;
  if (options.should_stop) {
    config.stop = std::make_shared<Stop>([run = config.stop, own = std::move(options.should_stop)] {
      return run->requested() || own();
    });
  }
  return config;
}

// Work that is not the operation's may never end.
bool is_soon_idle(cudaStream_t stream) {
  const auto end = Clock::now() + std::chrono::milliseconds(100);
  cudaError_t status = cudaErrorNotReady;
  while (status == cudaErrorNotReady && Clock::now() < end) status = cudaStreamQuery(stream);
  return status == cudaSuccess;
}

}  // namespace

const MeterConfig& default_config() { return config_of_this_thread(); }

DefaultConfigScope::DefaultConfigScope(MeterConfig config)
    : earlier_(std::exchange(config_of_this_thread(), std::move(config))) {}

DefaultConfigScope::~DefaultConfigScope() { config_of_this_thread() = std::move(earlier_); }

Meter::State::State(MeterConfig config, std::optional<cudaStream_t> borrowed)
    : config_(std::move(config)), stream_(borrowed) {}

Meter::State::~State() {
  if (l2_filler_ == nullptr) return;
  try {
    const BesideCaptures beside;
    cudaStream_t own = own_stream();
    cudaFreeAsync(l2_filler_, own);
    cudaStreamSynchronize(own);      // which is when the pool gives the memory back
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the context is gone
  }
}

void Meter::State::join(const WorkStreams& streams) {
  joined_ = streams;
  is_usual_stream_busy_ = false;
}

cudaStream_t Meter::State::own_stream() {
  if (!joined_) return stream();
  if (!joined_->has_kernels() && !is_usual_stream_busy_) {
    auto* const usual = static_cast<cudaStream_t>(the_recorder().usual_stream());
    is_usual_stream_busy_ = usual != nullptr && !is_soon_idle(usual);
    if (usual != nullptr && !is_usual_stream_busy_) return usual;
  }
  const WorkStream first = joined_->usable().front();
  return first.context == Context() ? first.handle : stream();
}

Recording& Meter::State::recording() {
  if (!recorded_) recorded_ = std::make_unique<Recorded>();
  return recorded_->recording;
}

Stacks& Meter::State::stacks() {
  recording();
  return recorded_->stacks;
}

Duration Meter::State::empty_stretch(recorder::GateForm form, Duration latest) {
  constexpr std::size_t most = 63;
  std::vector<double>& last = empty_stretches_[form];
  if (last.size() == most) last.erase(last.begin());
  last.push_back(latest.count());
  return Duration(median(last));
}

void Meter::State::empty_l2() {
  cudaStream_t own = own_stream();
  if (l2_filler_ == nullptr) {
    int gpu = 0;
    int l2_bytes = 0;
    LAUNCHBENCH_CHECK(cudaGetDevice(&gpu));
    LAUNCHBENCH_CHECK(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, gpu));
    l2_filler_bytes_ = 2 * static_cast<std::size_t>(l2_bytes);
    // In stream order, since cudaFree would wait for every stream.
    check(cudaMallocAsync(&l2_filler_, l2_filler_bytes_, own),
          "allocating twice the L2 cache's size, to empty it with");
    LAUNCHBENCH_CHECK(cudaMemsetAsync(l2_filler_, 0, l2_filler_bytes_, own));
  }
  check(launch_read_all(own, l2_filler_, l2_filler_bytes_), "emptying the L2 cache");
  check(cudaStreamSynchronize(own), "emptying the L2 cache");
}

std::optional<std::int64_t> calls_for_this_process(std::optional<std::int64_t> given) {
  if (given && *given < least_calls) throw std::invalid_argument("calls must be 4 or more");
  const bool has_other_ranks = find_rank().value_or(Rank{}).size > 1;
  return given || !has_other_ranks ? given : calls_among_ranks;
}

Meter::Meter(MeterOptions options)
    : state_(std::make_unique<State>(config_for(options), options.stream)) {}

Meter::~Meter() = default;

Readings Meter::measure(const Operation& operation) {
  BoundOperation work = state_->bind(operation);
  return measure_within_budget(*state_, work);
}

Readings Meter::compare(const Operation& a, const Operation& b) {
  BoundOperation first = state_->bind(a);
  BoundOperation second = state_->bind(b);
  return compare_within_budget(*state_, first, second, 1);
}

Duration detail::timer_step() { return default_config().calibration->timer_step(); }

Readings detail::measure_once(const std::string& key, const std::function<Readings()>& measure) {
  return default_config().calibration->once("readings of " + key, measure);
}

}  // namespace launchbench
