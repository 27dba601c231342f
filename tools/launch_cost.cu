// Times cuLaunchKernel directly and through the recorder, in so many alternating pairs of blocks.
// Prints JSON with the ns for a launch in each. tools/wait_accuracy.py runs it.
#include <cuda.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <launchbench/counts.hpp>
#include <launchbench/detail.hpp>
#include <launchbench/launchbench.hpp>
#include <stdexcept>
#include <string>

namespace lb = launchbench;

namespace {

using Launch = decltype(&cuLaunchKernel);

constexpr int block_length = 100;

// The recorder replaces the pointers in a program's data, and not those on its stack.
volatile Launch wrapped = nullptr;

__global__ void empty_kernel() {}

double ns_for_a_launch(Launch launch, cudaFunction_t kernel, cudaStream_t stream) {
  lb::check(cudaStreamSynchronize(stream));
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < block_length; ++i) {
    if (launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr) != CUDA_SUCCESS) {
      throw std::runtime_error("a launch failed");
    }
  }
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - began;
  return took.count() / block_length;
}

std::string time_pairs(Launch direct, int pairs) {
  cudaFunction_t kernel = nullptr;
  lb::check(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(empty_kernel)));
  const lb::Stream stream;
  const auto time = [&](Launch launch) { return ns_for_a_launch(launch, kernel, stream.get()); };
  std::string json;
  for (int pair = 0; pair < pairs; ++pair) {
    const bool is_direct_first = pair % 2 == 0;
    const double first = time(is_direct_first ? direct : wrapped);
    const double second = time(is_direct_first ? wrapped : direct);
    json += (pair == 0 ? "[" : ",[") + std::to_string(is_direct_first ? first : second) + "," +
            std::to_string(is_direct_first ? second : first) + "]";
  }
  return json;
}

}  // namespace

bool lb::detail::leaves_the_driver_unwrapped() { return true; }

int main(int argc, char** argv) try {
  const int pairs = argc > 1 ? std::stoi(argv[1]) : 1000;
  lb::check(cudaFree(nullptr));
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto direct = reinterpret_cast<Launch>(dlsym(driver, "cuLaunchKernel"));
  wrapped = direct;
  std::string recording;
  const lb::Counts counts = lb::count([&] { recording = time_pairs(direct, pairs); });
  if (counts.launches != std::int64_t{pairs} * block_length) {
    throw std::runtime_error(std::to_string(counts.launches) + " launches were counted");
  }
  const std::string off = time_pairs(direct, pairs);
  std::printf("{\"recording\": [%s], \"off\": [%s]}\n", recording.c_str(), off.c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
