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

// Some of these are called between timed calls, so each is looked up once.
template <class Function>
Function* function_named(const char* name) {
  return reinterpret_cast<Function*>(driver_function(name));
}

CUresult set_current(CUcontext context) {
  static const auto set = function_named<CUresult(CUcontext)>("cuCtxSetCurrent");
  return set(context);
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
  static const auto ask =
      function_named<CUresult(CUstream, CUstreamCaptureStatus*)>("cuStreamIsCapturing");
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult status = ask(stream, &capture);
  if (status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  check_driver(status, "looking at the stream");
  return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

Context::Context() {
  static const auto get = function_named<CUresult(CUcontext*)>("cuCtxGetCurrent");
  check_driver(get(&handle_), "cuCtxGetCurrent");
}

Context Context::of(cudaStream_t stream) {
  CUcontext handle = nullptr;
  detail::call_driver<CUresult(CUstream, CUcontext*)>("cuStreamGetCtx", 12000, stream, &handle);
  return Context(handle);
}

std::uint64_t Context::id() const {
  unsigned long long id = 0;
  detail::call_driver<CUresult(CUcontext, unsigned long long*)>("cuCtxGetId", 12000, handle_, &id);
  return id;
}

void Context::make_current() const { check_driver(set_current(handle_), "cuCtxSetCurrent"); }

InContext::InContext(const Context& context) : has_changed_(context != earlier_) {
  if (has_changed_) context.make_current();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the driver's function
InContext::~InContext() {
  if (has_changed_) set_current(earlier_.handle());
}

decltype(&cuThreadExchangeStreamCaptureMode) BesideCaptures::find_exchange() {
  static const auto found =
      function_named<CUresult(CUstreamCaptureMode*)>("cuThreadExchangeStreamCaptureMode");
  return found;
}

}  // namespace launchbench
