#include "recorder/usual_stream.hpp"

#include <algorithm>

#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {
namespace {

struct Kernel {
  std::atomic<CUstream> stream;  // written last
  CUcontext context;
  pthread_t thread;
};
constinit std::array<Kernel, 15> first_kernels{};
std::atomic<std::size_t> kernels_seen;

}  // namespace

bool note_first_kernels(CUstream stream) {
  if (kernels_seen >= first_kernels.size()) return false;
  if (is_capturing(stream)) return true;
  const std::size_t index = kernels_seen++;
  if (index >= first_kernels.size()) return false;
  Kernel& kernel = first_kernels[index];
  driver.current_context(&kernel.context);
  kernel.thread = pthread_self();
  kernel.stream = stream;
  return true;
}

void forget_stream(CUstream stream) {
  for (Kernel& kernel : first_kernels) {
    if (stream == nullptr || kernel.stream == stream) kernel.stream = nullptr;
  }
}

Word usual_stream() {
  CUcontext context = nullptr;
  driver.current_context(&context);
  const auto stream_if_ours = [&](const Kernel& kernel) -> CUstream {
    CUstream stream = kernel.stream;
    const bool is_ours = stream != nullptr && kernel.context == context &&
                         pthread_equal(kernel.thread, pthread_self()) != 0;
    return is_ours ? stream : nullptr;
  };
  const auto votes = [&](const Kernel& kernel) {
    CUstream stream = stream_if_ours(kernel);
    return stream == nullptr ? 0 : std::ranges::count(first_kernels, stream, stream_if_ours);
  };
  CUstream stream = stream_if_ours(*std::ranges::max_element(first_kernels, {}, votes));
  return stream == nullptr ? 0 : as_recorded(stream, context);
}

}  // namespace launchbench::recorder
