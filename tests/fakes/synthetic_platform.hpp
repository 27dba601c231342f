// A made-up machine. SYNTHETIC_* variables describe it, and a measurement may upset it.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "app/platform.hpp"
#include "core/errors.hpp"
#include "os/system.hpp"
#include "results/machine.hpp"

namespace launchbench {

inline bool context_is_dead = false;
inline bool switched_gpu = false;
inline int checks_with_a_neighbour = 0;
inline int sm_mhz = 1500;

inline int setting(const char* name, int fallback) {
  return parse_count(environment_variable(name).value_or("")).value_or(fallback);
}

// Another process is on the GPU for as long as that file exists.
inline bool neighbour_file_exists() {
  return std::filesystem::exists(environment_variable("SYNTHETIC_NEIGHBOUR_FILE").value_or(""));
}

class SyntheticPlatform final : public Platform {
 public:
  std::vector<Gpu> gpus() override {
    std::vector<Gpu> list(static_cast<std::size_t>(setting("SYNTHETIC_GPUS", 1)));
    if (list.empty()) throw NoGpu(explain_no_gpu(cudaErrorNoDevice, CUDART_VERSION));
    int index = 0;
    for (Gpu& gpu : list) {
      gpu.index = index++;
      gpu.name = "Synthetic GPU";
      gpu.major = 9;
      gpu.uuid = "GPU-synthetic";
      gpu.exclusive = setting("SYNTHETIC_EXCLUSIVE", 0) != 0;
      gpu.mps = setting("SYNTHETIC_MPS", 0) != 0;
    }
    return list;
  }
  void open(int /*device*/) override {}
  Survey survey(const Gpu& /*gpu*/, Calibration& /*calibration*/) override {
    return {.cuda = {{"driver", nullptr},
                     {"driver_api", "0.0"},
                     {"runtime", "0.0"},
                     {"module_loading", "unknown"},
                     {"confidential_computing", setting("SYNTHETIC_CONFIDENTIAL", 0) != 0},
                     {"environment", launch_environment()}},
            .calibration = {{"asynchronous", true},
                            {"clock_read_ns", 1},
                            {"timer_step_ns", 1},
                            {"offset_uncertainty_ns", 1},
                            {"host_clock_rate", setting("SYNTHETIC_CLOCK_PERCENT", 100) / 100.0},
                            {"event_pair_ns", 1}},
            .profiler = attached_profiler(),
            .unmeasurable = std::nullopt};
  }
  Contention contention() override {
    if (++checks_ == setting("SYNTHETIC_FAILING_CHECK", 0))
      throw std::runtime_error("out of memory");
    return {.other_gpu_processes = setting("SYNTHETIC_NEIGHBOURS", 0),
            .cpu_share = setting("SYNTHETIC_CPU_PERCENT", 100) / 100.0};
  }
  GpuCheck check_gpu() override {
    return {.neighbour = checks_with_a_neighbour-- > 0 || neighbour_file_exists(),
            .clocks = GpuClocks{.sm_mhz = sm_mhz, .memory_mhz = 2000}};
  }
  void confirm_gpu() override {
    if (std::exchange(switched_gpu, false)) throw std::runtime_error("it made another GPU current");
  }
  std::optional<std::string> recover() override {
    return context_is_dead ? std::optional<std::string>("synthetic fault") : std::nullopt;
  }

 private:
  int checks_ = 0;
};

}  // namespace launchbench
