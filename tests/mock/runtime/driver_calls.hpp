// A mock of the CUDA runtime, on top of the driver, for the calls that launchbench makes. Linked
// before the real one, it takes its place. Like that, it gets one function by dlsym and the others
// from cuGetProcAddress, and keeps their pointers in its own data.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>

namespace cudart {

// Null if there is no driver, or it has no such function.
void* look_up(const char* name, int version = 12000);

// Makes GPU 0 this thread's, if it has none.
cudaError_t start();

// Keeps a failure for cudaGetLastError.
cudaError_t noted(cudaError_t status);

template <std::size_t size>
struct Name {
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  constexpr Name(const char (&text)[size]) { std::copy_n(text, size, letters.begin()); }
  std::array<char, size> letters{};
};

// The two APIs number their errors alike.
template <Name name, class... Arguments>
cudaError_t call_as_it_is(Arguments... arguments) {
  static void* volatile function = look_up(name.letters.data());
  if (function == nullptr) return noted(cudaErrorInsufficientDriver);
  return noted(reinterpret_cast<cudaError_t (*)(Arguments...)>(function)(arguments...));
}

template <Name name, class... Arguments>
cudaError_t call(Arguments... arguments) {
  const cudaError_t status = start();
  return status != cudaSuccess ? status : call_as_it_is<name>(arguments...);
}

}  // namespace cudart
