#include <fmt/format.h>

#include "device/gpu.hpp"
#include "launchbench/error.hpp"
#include "launchbench/machine.hpp"

namespace launchbench::detail {

Machine this_machine() {
  int gpu = 0;
  LAUNCHBENCH_CHECK(cudaGetDevice(&gpu));
  Machine machine{.toolkit_version = CUDART_VERSION, .mps = uses_mps(gpu)};
  int integrated = 0;
  LAUNCHBENCH_CHECK(cudaDriverGetVersion(&machine.driver_version));
  LAUNCHBENCH_CHECK(cudaDeviceGetAttribute(&integrated, cudaDevAttrIntegrated, gpu));
  machine.integrated = integrated != 0;
  return machine;
}

void require_cuda(int version, const std::string& what, const Machine& machine) {
  const auto require = [&](int found, const char* where) {
    if (found >= version) return;
    throw Skip(fmt::format("needs CUDA {} for {}, and {} {}", format_cuda_version(version), what,
                           where, format_cuda_version(found)));
  };
  require(machine.toolkit_version, "this program was built with");
  require(machine.driver_version, "the driver supports only");
}

void require_no_mps(const std::string& why, const Machine& machine) {
  if (machine.mps) throw Skip("not run under MPS, because " + why);
}

void require_queue_scale(const std::string& scale, const Machine& machine) {
  if (scale != "4x" || !machine.integrated) return;
  throw Skip("not run on an integrated GPU, because CUDA_SCALE_LAUNCH_QUEUES=4x has hung Jetsons");
}

}  // namespace launchbench::detail
