// The recorder's gate: a kernel that holds its stream until the host stores to a flag, or until its
// deadline. It reads the device's clock as it begins and ends, so with no flag it is a stamp.
//
//   [gate] work [stamp] [stamp]
//
// The work's time is from the gate to the first stamp, less the time from that to the second. The
// readings land in mapped memory, so nothing asks the driver for them, and no capture is harmed.
#pragma once

#include <cuda.h>

#include <array>
#include <atomic>

#include "recorder/gates/gate_graphs.hpp"
#include "recorder/gates/stamp.hpp"
#include "recorder/process.hpp"

namespace launchbench::recorder {

// A gate and the two stamps that follow its work.
struct Bracket {
  void open() { opened.store(number, std::memory_order_release); }
  [[nodiscard]] bool has_timed_out() const {
    return stamps[0].number == number && stamps[0].timed_out != 0;
  }
  [[nodiscard]] bool has_ended() const { return stamps[2].number == number; }
  [[nodiscard]] Word held() const { return stamps[1].entry - stamps[0].exit; }
  [[nodiscard]] Word empty() const { return stamps[2].entry - stamps[1].exit; }

  alignas(64) std::atomic<Word> opened;
  Word number;
  std::atomic<bool> is_taken;  // whoever reads the stamps gives it back
  std::array<Stamp, 3> stamps;
};

struct GateTimes {
  Word deadline_ns = 0;
  Word linger_ns = least_linger_ns;
};

// One context's.
class Gates {
 public:
  // Null if none is free, the stream is being captured, or the launch fails.
  Bracket* shut(CUstream stream, GateForm form, GateTimes times);
  // Queues the stamps. The gate stays shut. If this fails, the bracket never ends.
  bool close(Bracket& bracket, CUstream stream, GateForm form);

  [[nodiscard]] bool launch_chain(CUstream stream, bool as_graph) const;

  [[nodiscard]] CUcontext context() const { return context_; }

 private:
  friend Gates* gates_of_this_context();
  using Brackets = std::array<Bracket, 1024>;

  bool load();
  bool build_chain();
  bool launch(CUstream stream, GateForm form, const Bracket& bracket, std::size_t place,
              GateTimes times);
  [[nodiscard]] Word on_device(const void* host) const;

  unsigned long long id_;
  CUcontext context_;
  bool is_usable_;
  CUkernel gate_;
  CUkernel empty_;
  CUgraphExec chain_;
  GateGraphs graphs_;
  Brackets* brackets_;
  CUdeviceptr device_address_;
  std::atomic<Word> last_number_;
};

// Null where gates can't be had, or not now. The first call in a context loads the kernel, which
// waits for what is running there.
Gates* gates_of_this_context();

}  // namespace launchbench::recorder
