// Solves the heat equation, and allocates its scratch space in each turn. It takes the options of
// running.py, with the change `reuse`. Built as a shared library, it offers solve().
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>

namespace {

constexpr int cells = 1 << 22;
constexpr int block = 256;

__global__ void diffuse(const float* from, float* to) {
  const unsigned i = (blockIdx.x * block) + threadIdx.x;
  to[i] = (from[(i - 1) % cells] + from[i] + from[(i + 1) % cells]) / 3;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::abort();
}

float* allocate() {
  float* memory = nullptr;
  check(cudaMalloc(&memory, cells * sizeof(float)));
  return memory;
}

// False if the folder is taken away instead.
bool wait_for_turn(const std::filesystem::path& folder) {
  std::ofstream(folder / "ready").close();
  while (exists(folder) && !exists(folder / "go")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return exists(folder);
}

}  // namespace

extern "C" void solve(int steps, bool reuses, void (*after_step)()) {
  static float* const field = allocate();
  static float* const kept = allocate();
  for (int step = 0; step < steps; ++step) {
    float* scratch = reuses ? kept : allocate();
    diffuse<<<cells / block, block>>>(field, scratch);
    diffuse<<<cells / block, block>>>(scratch, field);
    if (!reuses) check(cudaFree(scratch));
    if (after_step != nullptr) after_step();
  }
}

int main(int argc, char** argv) {
  std::map<std::string, std::string> options{{"--steps", "100"}};
  for (int i = 1; i + 1 < argc; i += 2) options[argv[i]] = argv[i + 1];
  const int steps = std::stoi(options["--steps"]);
  const bool reuses = options["--change"] == "reuse";
  solve(1, reuses, nullptr);
  if (options.contains("--turn") && !wait_for_turn(options["--turn"])) return 0;
  const auto began = std::chrono::steady_clock::now();
  solve(steps, reuses, nullptr);
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  std::printf("%.4f ms a step\n", took.count() / steps);
  return 0;
}
