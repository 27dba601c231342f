// An operation on a meter, and what has been learnt of how it behaves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/gates/rolling_gate.hpp"
#include "measure/meter.hpp"

namespace launchbench {

enum class OtherStreams : std::uint8_t {
  unused,
  timed,           // It uses them, and is timed across the context.
  missed,          // It uses them, and the driver is too old to time them.
  perhaps_missed,  // Its own stream stays empty, and the driver is too old to say more.
  busy,            // They have work that is not the operation's, so nothing could be checked.
};

// How often a call stands still while the device is held.
struct Stalls {
  [[nodiscard]] bool blocks_every_call() const { return waits >= 0.5 || full_queues >= 0.5; }
  [[nodiscard]] bool may_poll() const { return polls || at_least; }

  double waits = 0;
  double full_queues = 0;
  bool at_least = false;
  bool polls = false;  // until its stream is idle
};

struct Behaviour {
  // On an idle device. Zero until the operation has been studied.
  Duration call{};
  Duration longest_call{};
  Duration complete{};

  OtherStreams other_streams = OtherStreams::unused;
  Scope scope = Scope::stream;  // that holds its work
  Stalls stalls{};
  bool queues_nothing = false;
  // Why these metrics were given up, so that later repetitions don't try again.
  std::optional<std::string> no_gated_events{};
  std::optional<std::string> no_device_time{};
};

struct Subject {
  // Runs the set-up and empties the L2 cache, where asked to, and waits for both.
  void prepare() const;
  // Prepares, and then times the calls and the wait for their work.
  [[nodiscard]] RoundTrip round_trip(int count = 1) const;
  // Waits in a way that can be stopped.
  void await(Scope wanted) const;

  // How many calls make one sample behind a gate: enough to dwarf the gate's own error.
  [[nodiscard]] int batch() const;
  [[nodiscard]] GateMode gate_mode() const;
  [[nodiscard]] Duration rolling_period() const;

  MeterState& meter;
  Workload& work;
  Behaviour behaviour{};
  Scope scope = behaviour.scope;
};

}  // namespace launchbench
