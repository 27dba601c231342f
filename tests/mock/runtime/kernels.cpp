// What nvcc's host code calls, to register kernels and for `<<<>>>`.
#include <map>
#include <tuple>

#include "driver_calls.hpp"

namespace cudart {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared = 0;
  cudaStream_t stream = nullptr;
};
thread_local Configuration pushed;  // NOLINT(bugprone-throwing-static-initialization)

// By their host functions.
std::map<const void*, const char*>& kernel_names() {
  static auto* const names = new std::map<const void*, const char*>;
  return *names;
}

CUkernel kernel_of(const void* function) {
  CUkernel kernel = nullptr;
  call<"cuLibraryGetKernel">(&kernel, nullptr, kernel_names().at(function));
  return kernel;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
extern "C" {

void** __cudaRegisterFatBinary(void* /*code*/) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void** /*code*/) {}
void __cudaUnregisterFatBinary(void** /*code*/) {}
char __cudaInitModule(void** /*code*/) { return 0; }
void __cudaRegisterFunction(void** /*code*/, const void* function, const char* name) {
  kernel_names()[function] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(pushed.grid, pushed.block, pushed.shared, pushed.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(CUkernel* kernel, const void* function) {
  *kernel = kernel_of(function);
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(CUkernel kernel, dim3 grid, dim3 block, void** parameters,
                               size_t shared, cudaStream_t stream) {
  return call<"cuLaunchKernel">(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                                stream, parameters, nullptr);
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** parameters,
                             size_t shared, cudaStream_t stream) {
  return __cudaLaunchKernel(kernel_of(function), grid, block, parameters, shared, stream);
}

// This loads the kernel.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, const void* function) {
  CUfunction loaded = nullptr;
  return call<"cuKernelGetFunction">(&loaded, kernel_of(function));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

}  // namespace cudart
