// Makes a function of the mock an entry point: exported, known to cuGetProcAddress, and counted.
#pragma once

#include <array>
#include <atomic>
#include <type_traits>
#include <utility>

#include "device.hpp"

namespace mock {

struct Export {
  Export(const char* exported_as, int first_version, void* address) noexcept;

  const char* symbol;  // NAME[_vN][_ptsz or _ptds]
  int since;
  void* function;
  std::atomic<Word> calls = 0;
  const Export* next;
};

// Whether stream 0 means the thread's own in the call that it is making.
bool& is_per_thread_call();

// As with the real driver, a child can't use what its parent initialised.
bool is_forked_after_init();

using Words = std::array<Word, 11>;

template <class T>
T from_word(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<T>(word);
  }
}

// A body that gives no status succeeds, unless it throws.
template <class Result, class... Parameters>
CUresult enter(Export& entry, bool is_per_thread, Result (*body)(Parameters...),
               const Words& words) try {
  entry.calls.fetch_add(1, std::memory_order_relaxed);
  if (is_forked_after_init()) return CUDA_ERROR_NOT_INITIALIZED;
  const std::scoped_lock lock(device_mutex());
  is_per_thread_call() = is_per_thread;
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    if constexpr (std::is_void_v<Result>) {
      body(from_word<Parameters>(words[index])...);
      return CUDA_SUCCESS;
    } else {
      return body(from_word<Parameters>(words[index])...);
    }
  }(std::index_sequence_for<Parameters...>());
} catch (const Failure& failure) {
  return failure.status;
}

}  // namespace mock

// Every entry point takes integers and pointers only. Reading more than were passed is harmless.
#define MOCK_WORDS \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MOCK_DEFINE(id, symbol, since, is_per_thread, body)                              \
  extern "C" [[gnu::visibility("default")]] CUresult entry_##id(MOCK_WORDS) asm(symbol); \
  static Export export_##id(symbol, since, reinterpret_cast<void*>(entry_##id));         \
  extern "C" CUresult entry_##id(MOCK_WORDS) {                                           \
    return enter(export_##id, is_per_thread, +body, {a, b, c, d, e, f, g, h, i, j, k});  \
  }                                                                                      \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)
#define MOCK_NUMBERED(id, ...) MOCK_DEFINE(id, __VA_ARGS__)

#define MOCK_EXPORT(symbol, since, body) MOCK_NUMBERED(__COUNTER__, symbol, since, false, body)
// With its variant for per-thread default streams.
#define MOCK_EXPORT_BOTH(symbol, suffix, since, body) \
  MOCK_EXPORT(symbol, since, body);                   \
  MOCK_NUMBERED(__COUNTER__, symbol suffix, since, true, body)
