#include "device/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/build_info.hpp"
#include "device/kernels.hpp"
#include "launchbench/error.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

void require_usable(cudaError_t status) {
  if (status == cudaSuccess) return;
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  throw NoGpu(explain_no_gpu(status, driver_version));
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  require_usable(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

}  // namespace

std::string format_uuid(std::span<const char, 16> bytes) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(bytes[i]));
  }
  return text;
}

bool uses_mps(int index) {
  constexpr int mps_enabled = 133;  // cudaDevAttrMpsEnabled, which came with CUDA 12.3
  int value = 0;
  if (cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(mps_enabled), index) ==
      cudaSuccess) {
    return value != 0;
  }
  cudaGetLastError();
  // An older driver doesn't say. Its clients find the service by this file.
  const std::filesystem::path pipes =
      environment_variable("CUDA_MPS_PIPE_DIRECTORY").value_or("/tmp/nvidia-mps");
  std::error_code error;
  return exists(pipes / "control", error);
}

Gpu find_gpu(int index) {
  cudaDeviceProp properties{};
  require_usable(cudaGetDeviceProperties(&properties, index));
  const auto node =
      first_line(fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/numa_node",
                             properties.pciDomainID, properties.pciBusID, properties.pciDeviceID));
  Gpu gpu{.index = index,
          .name = properties.name,
          .major = properties.major,
          .minor = properties.minor,
          .uuid = format_uuid(properties.uuid.bytes),
          .multiprocessors = properties.multiProcessorCount,
          .memory_bytes = properties.totalGlobalMem,
          .watchdog = attribute(cudaDevAttrKernelExecTimeout, index) != 0,
          .integrated = properties.integrated != 0,
          .exclusive = attribute(cudaDevAttrComputeMode, index) != cudaComputeModeDefault,
          .numa_node = parse_count(node.value_or("")),
          .mps = uses_mps(index)};
  if (gpu.is_mig()) gpu.uuid.replace(0, 3, "MIG");
  return gpu;
}

bool Gpu::is_jetson() const {
  const std::array tegra{53, 62, 72, 87, 101, 110};
  return integrated && std::ranges::count(tegra, (10 * major) + minor) > 0;
}

int count_gpus() {
  int count = 0;
  require_usable(cudaGetDeviceCount(&count));
  if (count == 0) require_usable(cudaErrorNoDevice);
  return count;
}

std::vector<Gpu> list_gpus() {
  const int count = count_gpus();
  std::vector<Gpu> gpus;
  gpus.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) gpus.push_back(find_gpu(index));
  return gpus;
}

void open_gpu(int index) {
  require_usable(cudaSetDevice(index));
  load_kernels_or_explain();
}

void load_kernels_or_explain() { require_usable(load_kernels()); }

bool means_a_missing_feature(cudaError_t status) {
  const std::array statuses{cudaErrorNotSupported,          cudaErrorCallRequiresNewerDriver,
                            cudaErrorCdpNotSupported,       cudaErrorUnsupportedLimit,
                            cudaErrorUnsupportedPtxVersion, cudaErrorNoKernelImageForDevice};
  return std::ranges::count(statuses, status) > 0;
}

std::string explain_no_gpu(cudaError_t status, int driver_version) {
  // With no driver at all, the runtime's own message says that the driver is too old.
  if (driver_version == 0 || status == cudaErrorStubLibrary) {
    return "no driver: the NVIDIA driver's libcuda.so.1 was not found. Install the driver, or give "
           "this container access to a GPU";
  }
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      return fmt::format(
          "driver too old: it supports CUDA {}, and this build needs {}. Update the driver, or "
          "build with an older toolkit",
          format_cuda_version(driver_version), format_cuda_version(CUDART_VERSION));
    case cudaErrorNoDevice:
      return environment_variable("CUDA_VISIBLE_DEVICES")
                 ? "no device: CUDA_VISIBLE_DEVICES is set, and leaves no GPU visible"
                 : "no device: the driver is installed, but finds no GPU";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return fmt::format(
          "no code for this architecture: the build has {}. Build on this machine, or add the "
          "GPU's architecture to CMAKE_CUDA_ARCHITECTURES",
          build_info::architectures);
    default:
      return fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
  }
}

std::string generation(int major, int minor) {
  switch (major) {
    case 5:
      return "Maxwell";
    case 6:
      return "Pascal";
    case 7:
      return minor < 5 ? "Volta" : "Turing";
    case 8:
      return minor < 9 ? "Ampere" : "Ada";
    case 9:
      return "Hopper";
    case 10:
    case 11:
    case 12:
      return "Blackwell";
    default:
      return fmt::format("sm_{}{}", major, minor);
  }
}

std::string format_cuda_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace launchbench
