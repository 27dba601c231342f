// All that a run asks of CUDA, so that it can be tested without a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/gpu.hpp"
#include "results/survey.hpp"

namespace launchbench {

// What a quick look at the GPU shows.
struct GpuCheck {
  bool neighbour = false;             // another process is running kernels
  std::optional<GpuClocks> clocks{};  // only now and then
};

class Platform {
 public:
  virtual ~Platform() = default;
  // These two throw NoGpu.
  virtual std::vector<Gpu> gpus() = 0;
  virtual void open(int device) = 0;

  virtual Survey survey(const Gpu& gpu, Calibration& calibration) = 0;
  // It takes 50 ms.
  virtual Contention contention() = 0;
  // It takes under 0.1 ms on a quiet machine, and so can come between any two repetitions.
  virtual GpuCheck check_gpu() = 0;
  // Throws if a measurement has left another GPU current.
  virtual void confirm_gpu() = 0;
  // Tidies up after a measurement. Returns the error that killed the context, if one did.
  virtual std::optional<std::string> recover() = 0;
};

int run(const std::vector<std::string>& command, Platform& platform);

}  // namespace launchbench
