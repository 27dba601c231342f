// Which GPUs there are, and why there is none.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace launchbench {

class NoGpu : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Gpu {
  int index = 0;
  std::string name;
  int major = 0;
  int minor = 0;
  std::string uuid;
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  bool watchdog = false;
  bool integrated = false;
  bool exclusive = false;  // one process at a time
  std::optional<int> numa_node;
  bool mps = false;

  // One slice of a GPU that has been divided. CUDA names it as in "NVIDIA A100 MIG 1g.5gb".
  [[nodiscard]] bool is_mig() const { return name.find(" MIG ") != std::string::npos; }
  [[nodiscard]] bool is_jetson() const;
};

// These make no context. They throw NoGpu rather than return none.
int count_gpus();
Gpu find_gpu(int index);
std::vector<Gpu> list_gpus();
// Whether this process reaches the GPU through the Multi-Process Service. It makes no context.
bool uses_mps(int index);
// Makes the GPU current and loads launchbench's kernels on it. Throws NoGpu.
void open_gpu(int index);
// The same, on the GPU that is current.
void load_kernels_or_explain();

// Whether it means "not on this machine".
bool means_a_missing_feature(cudaError_t status);

std::string explain_no_gpu(cudaError_t status, int driver_version);
std::string generation(int major, int minor);
std::string format_uuid(std::span<const char, 16> bytes);
// 13000 is "13.0".
std::string format_cuda_version(int version);

}  // namespace launchbench
