#include <dlfcn.h>

#include <utility>

#include "driver_calls.hpp"

namespace cudart {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

CUcontext current_context() {
  CUcontext context = nullptr;
  call_as_it_is<"cuCtxGetCurrent">(&context);
  return context;
}

}  // namespace

void* look_up(const char* name, int version) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return nullptr;
  static void* volatile find = dlsym(library, "cuGetProcAddress_v2");
  void* function = nullptr;
  reinterpret_cast<decltype(&cuGetProcAddress)>(find)(name, &function, version, 0, nullptr);
  return function;
}

cudaError_t start() { return current_context() != nullptr ? cudaSuccess : cudaSetDevice(0); }

cudaError_t noted(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t /*status*/) { return "cudaErrorOfTheMock"; }
const char* cudaGetErrorString(cudaError_t /*status*/) { return "an error of the mock"; }

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call_as_it_is<"cuDriverGetVersion">(version);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*status*/) {
  *function = look_up(name, static_cast<int>(version));
  return cudaSuccess;
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*status*/) {
  *function = look_up(name);
  return cudaSuccess;
}
#endif

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t status = call_as_it_is<"cuInit">(0);
  return status != cudaSuccess ? status : call_as_it_is<"cuDeviceGetCount">(count);
}

cudaError_t cudaSetDevice(int device) {
  CUcontext context = nullptr;
  call_as_it_is<"cuInit">(0);
  const cudaError_t status = call_as_it_is<"cuDevicePrimaryCtxRetain">(&context, device);
  return status != cudaSuccess ? status : call_as_it_is<"cuCtxSetCurrent">(context);
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return current_context() != nullptr ? call<"cuCtxGetDevice">(device) : cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return call_as_it_is<"cuDeviceGetAttribute">(value, which, device);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  call_as_it_is<"cuDeviceGetName">(properties->name, sizeof properties->name, device);
  call_as_it_is<"cuDeviceGetUuid">(&properties->uuid, device);
  call_as_it_is<"cuDeviceTotalMem">(&properties->totalGlobalMem, device);
  cudaDeviceGetAttribute(&properties->multiProcessorCount, cudaDevAttrMultiProcessorCount, device);
  return cudaDeviceGetAttribute(&properties->major, cudaDevAttrComputeCapabilityMajor, device);
}

cudaError_t cudaDeviceSynchronize() { return call<"cuCtxSynchronize">(); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace cudart
