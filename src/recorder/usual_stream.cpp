#include "recorder/usual_stream.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "recorder/process.hpp"
#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {
namespace {

struct Kernel {
  std::atomic<CUstream> stream;  // written last
  unsigned long long context;    // its id
  pthread_t thread;
};
constinit std::array<Kernel, 15> first_kernels{};
std::atomic<std::size_t> kernels_seen;

std::atomic<pthread_t> first_to_capture;
std::atomic<bool> have_several_captured;

constexpr std::int64_t loan_ns = 250'000'000;  // longer than the meter keeps the stream
std::atomic<std::int64_t> lent_until;
std::atomic<pthread_t> borrower;

unsigned long long id_of_this_context() {
  unsigned long long id = 0;
  driver.context_id(nullptr, &id);
  return id;
}

bool has_another_thread_captured() {
  const pthread_t first = first_to_capture;
  return have_several_captured || (first != 0 && pthread_equal(first, pthread_self()) == 0);
}

}  // namespace

bool note_first_kernels(CUstream stream) {
  if (kernels_seen >= first_kernels.size()) return false;
  if (is_capturing(stream)) return true;
  const std::size_t index = kernels_seen++;
  if (index >= first_kernels.size()) return false;
  Kernel& kernel = first_kernels[index];
  kernel.context = id_of_this_context();
  kernel.thread = pthread_self();
  kernel.stream = stream;
  return true;
}

void note_capture() {
  pthread_t none = 0;
  first_to_capture.compare_exchange_strong(none, pthread_self());
  if (has_another_thread_captured()) have_several_captured = true;
  while (monotonic_ns() < lent_until && pthread_equal(borrower, pthread_self()) == 0) usleep(1000);
}

void forget_stream(CUstream stream) {
  for (Kernel& kernel : first_kernels) {
    if (stream == nullptr || kernel.stream == stream) kernel.stream = nullptr;
  }
}

CUstream usual_stream() {
  const unsigned long long context = id_of_this_context();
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
  if (stream == nullptr || has_another_thread_captured() || is_capturing(stream)) return nullptr;
  borrower = pthread_self();
  lent_until = monotonic_ns() + loan_ns;
  return has_another_thread_captured() ? nullptr : stream;  // One may have begun meanwhile.
}

}  // namespace launchbench::recorder
