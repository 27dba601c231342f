// A tiny framework on the mock driver, for programs that link to it.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

// How often the driver itself has been called by that name or symbol, by anyone.
extern "C" std::uint64_t mock_cuda_calls(const char* name);

namespace mockcuda {

inline void check(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(status));
}

// Makes that GPU this thread's. Every thread calls it first.
inline void use(int gpu = 0) {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, gpu));
  check(cuCtxSetCurrent(context));
}

inline CUfunction kernel(const char* name) {
  CUkernel found = nullptr;
  check(cuLibraryGetKernel(&found, nullptr, name));
  return reinterpret_cast<CUfunction>(found);
}

// A kernel that takes that long. Its first launch waits for the device.
inline void launch(CUfunction function, std::uint64_t ns, CUstream stream = nullptr) {
  std::array<void*, 1> parameters{&ns};
  check(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters.data(), nullptr));
}

inline void launch(std::uint64_t ns = 0, CUstream stream = nullptr) {
  static auto* const usual = kernel("kernel");
  launch(usual, ns, stream);
}

inline CUdeviceptr allocate(std::size_t bytes = 256) {
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, bytes));
  return memory;
}

// Reads a number back as PyTorch does: a copy to pageable memory, then a synchronisation.
inline std::uint64_t item(CUdeviceptr memory, CUstream stream = nullptr) {
  std::uint64_t value = 0;
  check(cuMemcpyDtoHAsync(&value, memory, sizeof value, stream));
  check(cuStreamSynchronize(stream));
  return value;
}

inline void synchronize() { check(cuCtxSynchronize()); }

}  // namespace mockcuda
