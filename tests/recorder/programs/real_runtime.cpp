// NVIDIA's static runtime. On the mock it looks up the driver's functions, and then gives up.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>

// The linker's names for the ends of this library's zeroed data.
extern "C" [[gnu::visibility("hidden")]] char __bss_start, _end;  // NOLINT(*-reserved-identifier)

extern "C" {

int start_runtime() {
  int count = 0;
  return cudaGetDeviceCount(&count);
}

long count_pointers_to(std::uintptr_t function) {
  const auto word_at = [](const char* byte) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<std::uintptr_t*>(reinterpret_cast<std::uintptr_t>(byte) / 8 * 8);
  };
  return std::count(word_at(&__bss_start), word_at(&_end), function);
}
}
