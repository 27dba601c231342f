#include "recorder/wrapping/driver.hpp"

#include <dlfcn.h>

#include <atomic>

namespace launchbench::recorder {

Driver driver;

namespace {

std::atomic<bool> has_driver;

CUresult lacking() { return CUDA_ERROR_NOT_SUPPORTED; }

template <class Function>
void find(Function*& function, const char* symbol) {
  void* found =
      reinterpret_cast<void* (*)(void*, const char*)>(real_dlsym())(driver.library, symbol);
  function =
      reinterpret_cast<Function*>(found != nullptr ? found : reinterpret_cast<void*>(lacking));
}

}  // namespace

void* real_dlsym() {
  static std::atomic<void*> found;
  // By version, since asking by name alone would come back to the preloaded recorder.
#ifdef __x86_64__
  if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
#else
  if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
#endif
  return found;
}

bool find_driver(bool may_load) {
  if (has_driver) return true;
  void* library = dlopen(driver_name, RTLD_LAZY | RTLD_NODELETE | (may_load ? 0 : RTLD_NOLOAD));
  if (library == nullptr) {
    dlerror();
    return false;
  }
  driver.library = library;
  find(driver.look_up, "cuGetProcAddress_v2");
  find(driver.version, "cuDriverGetVersion");
  find(driver.current_context, "cuCtxGetCurrent");
  find(driver.set_context, "cuCtxSetCurrent");
  find(driver.context_id, "cuCtxGetId");
  find(driver.current_device, "cuCtxGetDevice");
  find(driver.device_name, "cuDeviceGetName");
  find(driver.device_uuid, "cuDeviceGetUuid_v2");
  find(driver.device_attribute, "cuDeviceGetAttribute");
  find(driver.device_memory, "cuDeviceTotalMem_v2");
  find(driver.pointer_attributes, "cuPointerGetAttributes");
  find(driver.stream_flags, "cuStreamGetFlags");
  find(driver.query_stream, "cuStreamQuery");
  find(driver.is_capturing, "cuStreamIsCapturing");
  find(driver.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  find(driver.load_library, "cuLibraryLoadData");
  find(driver.kernel_of_library, "cuLibraryGetKernel");
  find(driver.function_of_kernel, "cuKernelGetFunction");
  find(driver.function_name, "cuFuncGetName");
  find(driver.kernel_name, "cuKernelGetName");
  find(driver.register_memory, "cuMemHostRegister_v2");
  find(driver.device_pointer, "cuMemHostGetDevicePointer_v2");
  find(driver.launch, "cuLaunchKernel");
  find(driver.create_graph, "cuGraphCreate");
  find(driver.add_kernel_node, "cuGraphAddKernelNode_v2");
  find(driver.instantiate, "cuGraphInstantiateWithFlags");
  find(driver.set_kernel_node, "cuGraphExecKernelNodeSetParams_v2");
  find(driver.launch_graph, "cuGraphLaunch");
  dlerror();
  has_driver = true;
  return true;
}

[[gnu::noinline]] bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.is_capturing(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

[[gnu::noinline]] std::uint8_t describe_current_gpu(Shared& shared) {
  CUdevice device = 0;
  if (driver.current_device(&device) != CUDA_SUCCESS) return 0;
  const std::size_t index = static_cast<std::size_t>(device) % shared.gpus.size();
  if (GpuInfo& gpu = shared.gpus[index]; !gpu.is_known) {
    driver.version(&shared.driver_version);
    driver.device_name(gpu.name.data(), static_cast<int>(gpu.name.size()) - 1, device);
    driver.device_uuid(reinterpret_cast<CUuuid*>(gpu.uuid.data()), device);
    driver.device_attribute(&gpu.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.device_attribute(&gpu.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    driver.device_attribute(&gpu.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    driver.device_attribute(&gpu.has_watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, device);
    driver.device_attribute(&gpu.is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, device);
    driver.device_attribute(&gpu.compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device);
    constexpr int mps_enabled = 133;  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which came with CUDA 12.3
    driver.device_attribute(&gpu.uses_mps, static_cast<CUdevice_attribute>(mps_enabled), device);
    driver.device_memory(&gpu.memory_bytes, device);
    gpu.is_known = true;
  }
  return static_cast<std::uint8_t>(index);
}

}  // namespace launchbench::recorder
