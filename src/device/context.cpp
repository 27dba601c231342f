#include "device/context.hpp"

#include <string>
#include <utility>

#include "launchbench/driver.hpp"
#include "launchbench/error.hpp"

namespace launchbench {
namespace {

// Null where the driver, or a runtime before 12.5 that is asked for something newer, lacks it.
void* find_in_driver(const char* name, [[maybe_unused]] unsigned version) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  int driver_version = 0;
  LAUNCHBENCH_CHECK(cudaDriverGetVersion(&driver_version));
  if (std::cmp_greater(version, driver_version)) return nullptr;
  LAUNCHBENCH_CHECK(
      cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault, nullptr));
#else
  LAUNCHBENCH_CHECK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr));
#endif
  return function;
}

// The two APIs number their errors alike.
void check_driver(CUresult status, const char* action) {
  check(static_cast<cudaError_t>(status), action);
}

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  detail::call_driver<CUresult(Arguments...)>(name, 12000, arguments...);
}

}  // namespace

void* driver_function(const char* name) { return driver_function(name, 12000); }

void* driver_function(const char* name, unsigned version) {
  void* function = find_in_driver(name, version);
  if (function == nullptr) throw Skip(std::string("the driver has no ") + name);
  return function;
}

bool is_capturing(cudaStream_t stream) {
  // Not through the runtime, whose first call in a context may do what a capture forbids.
  const auto ask = reinterpret_cast<CUresult (*)(CUstream, CUstreamCaptureStatus*)>(
      driver_function("cuStreamIsCapturing"));
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult status = ask(stream, &capture);
  if (status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  check_driver(status, "looking at the stream");
  return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

Context::Context()
    : record_(reinterpret_cast<EventCall>(find_in_driver("cuCtxRecordEvent", 12050))),
      wait_(reinterpret_cast<EventCall>(find_in_driver("cuCtxWaitEvent", 12050))) {
  call_driver("cuCtxGetCurrent", &handle_);
}

Context Context::of(cudaStream_t stream) {
  Context context;
  call_driver("cuStreamGetCtx", stream, &context.handle_);
  return context;
}

std::uint64_t Context::id() const {
  unsigned long long id = 0;
  call_driver("cuCtxGetId", handle_, &id);
  return id;
}

void Context::make_current() const { call_driver("cuCtxSetCurrent", handle_); }

void Context::record(cudaEvent_t event) const {
  check_driver(record_(handle_, event), "cuCtxRecordEvent");
}

void Context::wait(cudaEvent_t event) const {
  check_driver(wait_(handle_, event), "cuCtxWaitEvent");
}

}  // namespace launchbench
