// What the gate's kernel is given, and what it writes.
#pragma once

#include <array>
#include <atomic>

#include "recorder/process.hpp"

namespace launchbench::recorder {

struct GateArguments {
  std::array<void*, 5> addresses() { return {&flag, &stamp, &number, &deadline_ns, &linger_ns}; }

  CUdeviceptr flag;
  CUdeviceptr stamp;
  Word number;
  Word deadline_ns;
  Word linger_ns;
};

// The kernel writes `number` last. A stamp's numbers only rise.
struct alignas(64) Stamp {
  Word entry;
  Word exit;
  Word longest_step;
  Word timed_out;
  std::atomic<Word> number;
};

}  // namespace launchbench::recorder
