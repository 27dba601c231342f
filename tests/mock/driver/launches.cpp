// Device code and its launches, and host functions.
#include <future>
#include <map>
#include <set>
#include <string>

#include "exports.hpp"

namespace mock {
namespace {

// A function and a kernel are the same thing here, and so are all modules and libraries.
struct Kernel {
  std::string name;
  std::set<const Context*> loaded_in;
};

std::set<const Stream*>& streams_with_kernels() {
  static auto* const streams = new std::set<const Stream*>;
  return *streams;
}

void load_code(const void** handle) { *handle = "a module or a library"; }

void loading_mode(CUmoduleLoadingMode* mode) { *mode = CU_MODULE_LAZY_LOADING; }

void get_kernel(Kernel** kernel, const void* /*library*/, const char* name) {
  static auto& all = *new std::map<std::string, Kernel>;
  *kernel = &all[name];
  (*kernel)->name = name;
}

// Loading is lazy, and waits for what is running. A name that is not nvcc's is a module of its own.
void load_in(Kernel& kernel, Context& context) {
  static auto& nvccs = *new std::set<const Context*>;
  auto& loaded_in = kernel.name.starts_with("_Z") ? nvccs : kernel.loaded_in;
  if (loaded_in.insert(&context).second) synchronize(context);
}

void function_of_kernel(Kernel** function, Kernel* kernel) {
  load_in(*kernel, current_context());
  *function = kernel;
}

void get_function(Kernel** function, const void* module, const char* name) {
  get_kernel(function, module, name);
  function_of_kernel(function, *function);
}

void kernel_name(const char** name, const Kernel* kernel) {
  require(kernel != nullptr);
  *name = kernel->name.c_str();
}

void launch(CUfunction function, unsigned grid, unsigned /*y*/, unsigned /*z*/, unsigned block,
            unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/, CUstream handle,
            void** parameters) {
  static const bool is_blocking = setting("CUDA_LAUNCH_BLOCKING", 0) != 0;
  Stream& stream = stream_of(handle);
  Operation operation = kernel_of(function, parameters);
  require(grid > 0 && block > 0 && block <= 1024);
  load_in(*reinterpret_cast<Kernel*>(function), *stream.context);
  if (!stream.capture) streams_with_kernels().insert(&stream);
  submit(stream, std::move(operation));
  // For a thread that loses its CPU inside a launch.
  if (reinterpret_cast<Kernel*>(function)->name == "held_up") {
    const Time end = now() + 50'000'000;
    wait_until([&] { return now() >= end; }, end);
  }
  if (is_blocking && !stream.capture) synchronize(stream);
}

void launch_configured(const CUlaunchConfig* config, CUfunction function, void** parameters) {
  require(config != nullptr);
  launch(function, config->gridDimX, 1, 1, config->blockDimX, 1, 1, 0, config->hStream, parameters);
}

void launch_host_function(CUstream stream, CUhostFn function, void* data) {
  auto finish = [=, call = std::shared_future<void>()](Time, Time time) mutable {
    if (!call.valid()) call = std::async(std::launch::async, function, data);
    const bool has_returned = call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    return has_returned ? std::optional(time) : std::nullopt;
  };
  submit(stream_of(stream), {.finish = finish, .touches_host = true, .takes_a_place = false});
}

void launch_in_a_new_way(CUfunction function, CUstream stream) {
  launch(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr);
}

}  // namespace

Operation kernel_of(CUfunction function, void** parameters) {
  require(function != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return kernel_named(reinterpret_cast<Kernel*>(function)->name.c_str(), parameters);
}

// Not those of graphs, nor those that were only captured.
extern "C" [[gnu::visibility("default")]] Word mock_cuda_streams_with_kernels() {
  const std::scoped_lock lock(device_mutex());
  return streams_with_kernels().size();
}

MOCK_EXPORT("cuModuleGetLoadingMode", 11070, loading_mode);
MOCK_EXPORT("cuModuleLoadData", 2000, load_code);
MOCK_EXPORT("cuLibraryLoadData", 12000, load_code);
MOCK_EXPORT("cuModuleGetFunction", 2000, get_function);
MOCK_EXPORT("cuLibraryGetKernel", 12000, get_kernel);
MOCK_EXPORT("cuKernelGetFunction", 12000, function_of_kernel);
MOCK_EXPORT("cuFuncGetName", 12030, kernel_name);
MOCK_EXPORT("cuKernelGetName", 12030, kernel_name);
MOCK_EXPORT_BOTH("cuLaunchKernel", "_ptsz", 4000, launch);
MOCK_EXPORT_BOTH("cuLaunchCooperativeKernel", "_ptsz", 9000, launch);
MOCK_EXPORT_BOTH("cuLaunchKernelEx", "_ptsz", 11060, launch_configured);
MOCK_EXPORT_BOTH("cuLaunchHostFunc", "_ptsz", 10000, launch_host_function);
// What a later driver might add: a name, and another signature for a name.
MOCK_EXPORT("cuLaunchInANewWay", 12000, launch_in_a_new_way);
MOCK_EXPORT("cuLaunchKernel_v2", 99000, launch_in_a_new_way);

}  // namespace mock
