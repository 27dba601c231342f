#include "results/machine.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/build_info.hpp"
#include "os/system.hpp"
#include "recorder/api.hpp"

namespace launchbench {
namespace {

std::optional<std::string> cpuinfo(const std::string& key) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with(key) && colon != std::string::npos) return line.substr(colon + 2);
  }
  return std::nullopt;
}

std::string cpu_name() {
  if (const auto name = cpuinfo("model name")) {
    // Hypervisors often hide the model behind a name such as "Intel(R) Xeon(R) Processor".
    const auto family = cpuinfo("cpu family");
    const auto model = cpuinfo("model\t");
    return family && model ? fmt::format("{} (family {}, model {})", *name, *family, *model)
                           : *name;
  }
  return fmt::format("implementer {}, part {}", cpuinfo("CPU implementer").value_or("unknown"),
                     cpuinfo("CPU part").value_or("unknown"));
}

std::optional<std::string> hypervisor() {
#ifdef __x86_64__
  std::array<unsigned, 4> words{};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  if ((words[2] >> 31U) == 0) return std::nullopt;
  __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
  std::array<char, 13> vendor{};
  std::memcpy(vendor.data(), &words[1], 12);
  const std::string name = vendor.data();
  if (name.starts_with("KVM")) return "KVM";
  return name.empty() ? "unknown" : name;
#else
  return first_line("/sys/hypervisor/type");
#endif
}

std::optional<bool> on_numa_node(const std::set<int>& cpus, std::optional<int> node) {
  if (!node) return std::nullopt;
  const auto list = first_line(fmt::format("/sys/devices/system/node/node{}/cpulist", *node));
  if (!list) return std::nullopt;
  return std::ranges::includes(parse_cpu_list(*list), cpus);
}

}  // namespace

Json describe_gpu(const Gpu& gpu) {
  return {{"name", gpu.name},
          {"compute_capability", fmt::format("{}.{}", gpu.major, gpu.minor)},
          {"generation", generation(gpu.major, gpu.minor)},
          {"index", gpu.index},
          {"uuid", gpu.uuid},
          {"multiprocessors", gpu.multiprocessors},
          {"memory_bytes", gpu.memory_bytes},
          {"watchdog", gpu.watchdog},
          {"integrated", gpu.integrated},
          {"jetson", gpu.is_jetson()},
          {"mig", gpu.is_mig()},
          {"mps", gpu.mps},
          {"compute_mode", gpu.exclusive ? "exclusive" : "default"},
          {"numa_node", or_null(gpu.numa_node)}};
}

Json describe_host(const Gpu& gpu) {
  utsname system{};
  uname(&system);
  const std::string kernel = system.release;
  const auto cpus = allowed_cpus();
  return {
      {"cpu", cpu_name()},
      {"architecture", std::string(system.machine)},
      {"kernel", kernel},
      {"hypervisor", or_null(hypervisor())},
      {"wsl", kernel.find("icrosoft") != std::string::npos},
      {"cpu_mask", format_cpu_list(cpus)},
      {"cpus", cpus.size()},
      {"on_gpu_numa_node", or_null(on_numa_node(cpus, gpu.numa_node))},
      {"clock_source",
       or_null(first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource"))},
      {"governor", or_null(first_line("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"))}};
}

Json describe_build() {
  return {{"compiler", build_info::compiler},
          {"cuda_compiler", build_info::cuda_compiler},
          {"type", build_info::type},
          {"architectures", build_info::architectures},
          {"google_benchmark", build_info::google_benchmark},
          {"commit", build_info::commit}};
}

Json launch_environment() {
  Json variables = Json::object();
  for (const char* name :
       {"CUDA_LAUNCH_BLOCKING", "CUDA_SCALE_LAUNCH_QUEUES", "CUDA_DEVICE_MAX_CONNECTIONS",
        "CUDA_DEVICE_MAX_COPY_CONNECTIONS", "CUDA_MODULE_LOADING", "CUDA_MODULE_DATA_LOADING",
        "CUDA_FORCE_PTX_JIT", "CUDA_GRAPHS_USE_NODE_PRIORITY", "CUDA_AUTO_BOOST",
        "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"}) {
    if (const auto value = environment_variable(name)) variables[name] = *value;
  }
  return variables;
}

std::optional<std::string> attached_profiler() {
  std::ostringstream stream;
  stream << std::ifstream("/proc/self/maps").rdbuf();
  const std::string mapped = stream.str();
  const auto has = [&](const char* library) { return mapped.find(library) != std::string::npos; };
  if (has("/libToolsInjection") || environment_variable("NSYS_PROFILING_SESSION_ID")) {
    return "Nsight Systems";
  }
  if (has("/libsanitizer-collection")) return "Compute Sanitizer";
  if (has("/libcuda-injection")) return nsight_compute;
  for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    const std::string tool = environment_variable(name).value_or("");
    if (!tool.empty() && !tool.ends_with(recorder::preloaded_file)) return "an injected tool";
  }
  return std::nullopt;
}

}  // namespace launchbench
