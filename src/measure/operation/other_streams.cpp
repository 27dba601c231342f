// Whether an operation's work leaves the stream that it is given.
//
// Another process on the GPU can make any one trial late, and never early. So a sign counts only
// if every trial shows it. A late calibration would make every trial early, and so counts for none.
#include <algorithm>
#include <thread>

#include "device/nvtx.hpp"
#include "measure/operation/gated.hpp"
#include "measure/operation/study.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

RollingGate gate_for(const Subject& subject, GateMode mode) {
  return {subject.meter.device(), mode, subject.meter.stop(), 1ms, subject.behaviour.longest_call};
}

// Tries again while the process is paused, and then takes what it gets.
Tally time_trial(const Subject& subject, RollingGate& gate, const std::function<void()>& calls) {
  for (int tries = 1;; ++tries) {
    subject.prepare();
    Tally tally = gate.time(calls);
    if (subject.scope == Scope::context) subject.await(Scope::context);
    if (!tally.timed_out || tries == 3) return tally;
  }
}

Tally time_trial(const Subject& subject, GateMode mode, const std::function<void()>& calls) {
  RollingGate gate = gate_for(subject, mode);
  return time_trial(subject, gate, calls);
}

// Up to `most` calls, and then a pause until just before the roll, in which work that is not held
// runs ahead. Returns how many it made. One that waits lasts until the roll, and ends the batch.
int call_a_batch(const Subject& subject, int most, Duration limit = 900us) {
  const auto begin = Clock::now();
  int calls = 0;
  do {
    subject.work.call(1);
  } while (++calls < most && Clock::now() - begin < limit);
  while (Clock::now() - begin < 850us) std::this_thread::yield();
  return calls;
}

// All that an old driver allows: is there more to wait for, once the stream is idle?
bool device_outlasts_stream(const Subject& subject) {
  Device& device = subject.meter.device();
  const auto time_wait = [&] {
    const auto begin = Clock::now();
    device.wait(Scope::context);
    return Clock::now() - begin;
  };
  for (int trial = 0; trial < 5; ++trial) {
    subject.prepare();
    subject.work.round_trip(subject.batch());
    const Duration first = time_wait();
    if (first < (2 * time_wait()) + 10us) return false;
  }
  return true;
}

bool shows_no_work(const Tally& tally) { return tally.busy() == 0ns && !tally.may_hide_work; }

// On a shared GPU a call seems long, so a batch is one call. One short kernel can then be lost in
// the noise of an empty segment.
int batch_on_a_shared_gpu(const Subject& subject) {
  if (subject.work.has_set_up()) return 1;
  const double affordable = 50ms / std::max<Duration>(subject.behaviour.complete, 1us);
  return std::max(subject.batch(), static_cast<int>(std::min(affordable, 8.0)));
}

bool every_trial_has_work(const Subject& subject, GateMode mode, bool on_a_shared_gpu) {
  const int most = on_a_shared_gpu ? batch_on_a_shared_gpu(subject) : subject.batch();
  const auto batch = [&] { call_a_batch(subject, most); };
  for (int trial = 0; trial < (on_a_shared_gpu ? 4 : 2); ++trial) {
    if (shows_no_work(time_trial(subject, mode, batch))) return false;
  }
  return true;
}

// Work that the stream waits for ran ahead while only the stream was held, and can't when all are.
bool stream_took_longer(const Tally& all_held, const Tally& in_stream) {
  const Duration usual = (1.1 * in_stream.busy()) + (15us * all_held.segments.size()) +
                         in_stream.uncertainty(1s) + all_held.uncertainty(1s);
  return all_held.busy() > usual && !all_held.interrupted && !in_stream.may_hide_work;
}

OtherStreams ask_the_witness(const Subject& subject, const Tally& in_stream, int calls) {
  Device& device = subject.meter.device();
  RollingGate gate = gate_for(subject, GateMode::witness);
  const auto others_overran = [&](const Tally& tally) {
    return tally.others_overran > 5us + device.timer_step();
  };
  // In a process that has used few streams, the witness can double the gaps between kernels. So its
  // time is only a hint, which two trials without it must bear out.
  const auto took_longer = [&](const Tally& tally) {
    if (!stream_took_longer(tally, in_stream)) return false;
    const auto again = [&] { call_a_batch(subject, calls, 1s); };
    const Tally all_held = time_trial(subject, GateMode::context, again);
    return stream_took_longer(all_held, time_trial(subject, GateMode::stream, again));
  };
  const int trials = subject.behaviour.complete > 50ms && !in_stream.interrupted ? 2 : 5;
  for (int trial = 0; trial < trials; ++trial) {
    bool used_default_stream = false;
    const Tally tally = time_trial(subject, gate, [&] {
      const bool was_busy = device.default_stream_is_busy();
      subject.work.call(calls);
      used_default_stream = !was_busy && device.default_stream_is_busy();
    });
    if (!used_default_stream && !others_overran(tally) && !took_longer(tally)) {
      return OtherStreams::unused;
    }
  }
  // The control: the same with no call. Another thread may be launching work of its own.
  const Duration pause = std::clamp<Duration>(subject.behaviour.call * calls, 500us, 20ms);
  const auto control = [&] { return gate.time([&] { std::this_thread::sleep_for(pause); }); };
  const bool has_company = others_overran(control()) && others_overran(control());
  return has_company ? OtherStreams::busy : OtherStreams::timed;
}

// Work that fills the GPU from another stream delays the gate that ends a segment, and so makes an
// empty stream look used. Here that work ends first.
bool stream_only_looks_used(const Subject& subject) {
  const Duration pause = std::min<Duration>(1.5 * subject.behaviour.complete + 1ms, 300ms);
  RollingGate gate(subject.meter.device(), GateMode::stream, subject.meter.stop(), 2 * pause, 0ns);
  const auto call_and_pause = [&] {
    subject.work.call(1);
    std::this_thread::sleep_for(pause);
  };
  for (int trial = 0; trial < 3; ++trial) {
    if (shows_no_work(time_trial(subject, gate, call_and_pause))) return true;
  }
  return false;
}

}  // namespace

OtherStreams find_other_streams(Subject& subject, bool others_were_idle) {
  const nvtx::Range range("other streams");
  Device& device = subject.meter.device();
  Behaviour& behaviour = subject.behaviour;
  int calls = 0;
  const auto batch = [&] { calls = call_a_batch(subject, subject.batch()); };
  const Tally in_stream = time_trial(subject, GateMode::stream, batch);
  const bool is_in_doubt =
      in_stream.busy() == 0ns && (in_stream.may_hide_work || gate_is_interrupted(subject.meter));
  const auto has_work = [&](GateMode mode) {
    return every_trial_has_work(subject, mode, is_in_doubt);
  };
  const bool stream_is_empty = is_in_doubt ? !has_work(GateMode::stream) : shows_no_work(in_stream);
  if (!device.has_context_gates()) {
    if (device_outlasts_stream(subject)) return OtherStreams::missed;
    return stream_is_empty ? OtherStreams::perhaps_missed : OtherStreams::unused;
  }
  if (!stream_is_empty) {
    if (!others_were_idle) return OtherStreams::busy;
    const OtherStreams found = ask_the_witness(subject, in_stream, calls);
    if (found != OtherStreams::timed) return found;
    behaviour.scope = Scope::context;
    if (!device.has_library_stream() || !stream_only_looks_used(subject)) return found;
  }
  subject.await(Scope::context);
  behaviour.queues_nothing = !has_work(GateMode::context);
  if (behaviour.queues_nothing) return OtherStreams::unused;
  const bool is_the_librarys = device.has_library_stream() && has_work(GateMode::library);
  behaviour.scope = is_the_librarys ? Scope::library : Scope::context;
  return OtherStreams::timed;
}

}  // namespace launchbench
