#include "measure/operation/streams.hpp"

#include <algorithm>
#include <cmath>

#include "recording/recording.hpp"

namespace launchbench {

using namespace std::chrono_literals;

Event WorkStream::record_event(unsigned flags) const {
  const InContext inside(context);
  Event event(flags);
  check(cudaEventRecord(event, handle), "the operation");
  return event;
}

Duration time_between(cudaEvent_t first, cudaEvent_t second) {
  float milliseconds = 0;
  check(cudaEventSynchronize(second), "the operation");
  LAUNCHBENCH_CHECK(cudaEventElapsedTime(&milliseconds, first, second));
  return Duration(std::round(1e6 * static_cast<double>(milliseconds)));
}

std::uint32_t WorkStreams::current_destructions() { return the_recorder().destructions(); }

WorkStream WorkStreams::given() const {
  return {Context(), given_ != nullptr ? given_ : cudaStreamLegacy};
}

void WorkStreams::add(std::uint64_t stream, Kind kind, bool is_callers) {
  if (std::ranges::count(added_, std::pair(stream, kind)) > 0 || are_short_lived()) return;
  added_.emplace_back(stream, kind);
  // NOLINTBEGIN(performance-no-int-to-ptr): a record holds handles as numbers
  WorkStream added{Context(), reinterpret_cast<cudaStream_t>(stream)};
  if (const std::uint64_t which = stream % 4; which != 0) {
    // The legacy stream follows every thread's own.
    const bool is_own = which == recorder::per_thread_stream && is_callers;
    added = {Context(reinterpret_cast<CUcontext>(stream - which)),
             is_own ? cudaStreamPerThread : cudaStreamLegacy};
  } else if (added.handle != given_) {
    has_made_streams_ = true;
    if (!are_short_lived()) added.context = Context::of(added.handle);
  }
  // NOLINTEND(performance-no-int-to-ptr)
  if (const auto known = std::ranges::find(streams_, added, &Used::stream);
      known != streams_.end()) {
    known->kind = std::min(known->kind, kind);
  } else {
    streams_.push_back({added, kind});
    if (added != given()) ++others_;
  }
  std::ranges::stable_sort(streams_, {}, &Used::kind);
}

int WorkStreams::others() const { return others_; }

bool WorkStreams::has_kernels() const {
  return !streams_.empty() && streams_.front().kind == Kind::kernel && !are_short_lived();
}

bool WorkStreams::are_short_lived() const {
  return has_made_streams_ && current_destructions() != destructions_;
}

std::vector<WorkStream> WorkStreams::usable() const {
  std::vector<WorkStream> streams;
  if (others_ == 0 || are_short_lived()) return {given()};
  for (const auto& [stream, kind] : streams_) {
    const InContext inside(stream.context);
    if (!is_capturing(stream.handle)) streams.push_back(stream);
  }
  return streams.empty() ? std::vector{given()} : streams;
}

void WorkStreams::wait() const {
  if (are_short_lived()) check(cudaDeviceSynchronize(), "the operation");
  for (const WorkStream& stream : usable()) {
    const InContext inside(stream.context);
    check(cudaStreamSynchronize(stream.handle), "the operation");
  }
}

void WorkStreams::poll(const Stop& stop) const {
  for (const WorkStream& stream : usable()) {
    const Event end = stream.record_event(cudaEventDisableTiming);
    const auto has_ended = [&] {
      const cudaError_t status = cudaEventQuery(end);
      if (status != cudaErrorNotReady) check(status, "the operation");
      return status == cudaSuccess;
    };
    for (auto checked = Clock::now(); !has_ended();) {
      if (Clock::now() - checked < 20ms) continue;
      stop.check();
      checked = Clock::now();
    }
  }
  if (are_short_lived()) wait();
}

}  // namespace launchbench
