// A wrapper is a few instructions that stand in for one pointer that the driver gave out.
#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "recorder/process.hpp"
#include "recorder/table.hpp"

namespace launchbench::recorder {

// Every wrapped function takes integers and pointers only, and at most eleven. Passing on more than
// it takes is harmless.
struct Arguments : std::array<Word, 12> {
  [[nodiscard]] Word at_position(std::int8_t position) const {
    return (*this)[static_cast<std::uint8_t>(position)];
  }
};

// The assembly in wrappers.cpp knows its size, and its first two members.
struct alignas(32) Slot {
  [[nodiscard]] CUresult forward(const Arguments& a) const {
    using Function =
        CUresult(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    return reinterpret_cast<Function*>(function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                 a[8], a[9], a[10], a[11]);
  }

  void* function;
  mutable std::atomic<std::uint32_t> is_always_on;
  std::uint8_t call;  // its row in the table
  Form form;          // that row's
  bool is_per_thread;
  const char* name;  // if that row is the unknown one
};

using Slots = std::array<Slot, 768>;

// Null if the call has none.
[[gnu::always_inline]] inline CUstream stream_of(const Call& call, const Slot& slot,
                                                 const Arguments& arguments) {
  CUstream stream = nullptr;
  if (call.form == Form::launch_ex) {
    if (const auto* config = as_pointer<CUlaunchConfig>(arguments[0])) stream = config->hStream;
  } else if (call.stream == absent) {
    return nullptr;
  } else if (call.stream != default_stream) {
    stream = as_pointer<CUstream_st>(arguments.at_position(call.stream));
  }
  if (stream != nullptr) return stream;
  return slot.is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// Gives the function a wrapper, unless it has one, and returns that. Null if there are too many.
void* wrap(void* function, std::uint8_t call, bool is_per_thread, const char* name);

// Null if it has no wrapper.
const Slot* slot_of(const void* function);
// The same pointer, if it has none.
void* wrapper_of(void* function);

// The lowest and the highest address that has one.
std::array<Word, 2> wrapped_addresses();

bool has_run_out_of_wrappers();

// Whether a function of this name, which the table lacks, probably queues work or waits.
bool should_be_known(std::string_view name);

// While it lives, this thread's calls pass through unrecorded.
class Unrecorded {
 public:
  Unrecorded() { ++own_variables.unrecorded_depth; }
  ~Unrecorded() { --own_variables.unrecorded_depth; }
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
};

}  // namespace launchbench::recorder

extern "C" [[gnu::visibility("hidden")]] launchbench::recorder::Slots launchbench_slots;
extern "C" [[gnu::visibility("hidden")]] void launchbench_wrappers();
