#pragma once

#include <functional>
#include <utility>

#include "device/nvtx.hpp"
#include "os/stall.hpp"

namespace launchbench {

// What a StallDetector does for a thread that is blocked behind a gate: marks the trace, and opens.
inline std::function<void()> freeing_the_host(std::function<void()> open) {
  return [open = std::move(open)] {
    nvtx::name_thread("launchbench watcher");
    nvtx::mark("host blocked");
    open();
  };
}

}  // namespace launchbench
