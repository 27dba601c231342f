// The driver's functions that the recorder itself calls. It links to no part of CUDA.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "recorder/format.hpp"

namespace launchbench::recorder {

inline constexpr const char* driver_name = "libcuda.so.1";

// One that the driver lacks is a function that fails.
struct Driver {
  void* library;
  CUresult (*look_up)(const char*, void**, int, cuuint64_t, int*);
  decltype(&cuDriverGetVersion) version;
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxSetCurrent) set_context;
  CUresult (*context_id)(CUcontext, unsigned long long*);
  CUresult (*current_device)(CUdevice*);
  decltype(&cuDeviceGetName) device_name;
  decltype(&cuDeviceGetUuid) device_uuid;
  decltype(&cuDeviceGetAttribute) device_attribute;
  decltype(&cuDeviceTotalMem) device_memory;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuStreamGetFlags) stream_flags;
  decltype(&cuStreamQuery) query_stream;
  decltype(&cuStreamIsCapturing) is_capturing;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  decltype(&cuLibraryLoadData) load_library;
  decltype(&cuLibraryGetKernel) kernel_of_library;
  decltype(&cuKernelGetFunction) function_of_kernel;
  CUresult (*function_name)(const char**, CUfunction);
  CUresult (*kernel_name)(const char**, CUkernel);
  decltype(&cuMemHostRegister) register_memory;
  decltype(&cuMemHostGetDevicePointer) device_pointer;
  decltype(&cuLaunchKernel) launch;
  decltype(&cuGraphCreate) create_graph;
  decltype(&cuGraphAddKernelNode) add_kernel_node;
  decltype(&cuGraphInstantiateWithFlags) instantiate;
  decltype(&cuGraphExecKernelNodeSetParams) set_kernel_node;
  decltype(&cuGraphLaunch) launch_graph;
};

extern Driver driver;

// Fills in `driver`, once. Unless it may load the library, the program must have done so.
bool find_driver(bool may_load);

// The C library's, where the name `dlsym` is the preloaded recorder's.
void* real_dlsym();

// Whether work for that stream would now be captured, or would spoil a capture.
bool is_capturing(CUstream stream);

// Notes what GPU the current context has, and gives its index.
std::uint8_t describe_current_gpu(Shared& shared);

// Another thread's capture forbids some calls to every thread that is not in this mode.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver.exchange_capture_mode(&mode_); }
  ~RelaxedCapture() { driver.exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace launchbench::recorder
