// Operations that a user might register, by mistake or on purpose.
#undef NDEBUG
#include <cassert>
#include <csignal>
#include <launchbench/child.hpp>
#include <launchbench/device_clock.cuh>
#include <launchbench/gate.hpp>
#include <launchbench/launchbench.hpp>
#include <launchbench/stamps.hpp>
#include <stdexcept>
#include <thread>

#include "latency/full_queue.hpp"

using namespace std::chrono_literals;

namespace {

__global__ void kernel(bool succeed) { assert(succeed); }

__global__ void spin_kernel(std::uint64_t ns) { lb::spin_from(lb::device_now(), ns); }

__global__ void stamp_kernel(lb::Stamp* stamp) { stamp->begin = stamp->end = lb::device_now(); }

__global__ void sum_kernel(const float* values, int count, float* sum) {
  float own = 0;
  for (int i = 0; i < count; i += 1024) own += __ldcg(values + i + static_cast<int>(own));
  *sum = own;
}

void launch(cudaStream_t stream) { kernel<<<1, 1, 0, stream>>>(true); }

void spin(cudaStream_t stream, std::uint64_t microseconds) {
  spin_kernel<<<1, 1, 0, stream>>>(1000 * microseconds);
}

template <class Callable>
void add(const std::string& name, Callable operation) {
  lb::add_operation(name, [=] { return operation; });
}

void add_filling_the_queue() {
  for (const int launches : {1020, 2500}) {
    add("launches_" + std::to_string(launches), [=](cudaStream_t stream) {
      for (int i = 0; i < launches; ++i) launch(stream);
    });
  }
  // The queue holds 1,021 behind a gate. A few more get in before the next gate does.
  for (const int launches : {1021, 1025}) {
    add("waits_after_" + std::to_string(launches), [=](cudaStream_t stream) {
      for (int i = 0; i < launches; ++i) launch(stream);
      cudaStreamSynchronize(stream);
    });
  }
  // These keep the queue full to their end, so that no gate may get in before it.
  for (const bool waits : {false, true}) {
    lb::add_experiment(waits ? "latency/waits_after_long_kernels" : "latency/long_kernels", [=] {
      return lb::measure_latency([=](cudaStream_t stream) {
        for (int i = 0; i < 2200; ++i) spin(stream, 100);
        if (waits) cudaStreamSynchronize(stream);
      });
    });
  }
}

void add_stalling() {
  add("synchronises", [](cudaStream_t stream) {
    launch(stream);
    cudaStreamSynchronize(stream);
  });
  add("every_37th", [calls = 0](cudaStream_t stream) mutable {
    launch(stream);
    if (++calls % 37 == 0) cudaStreamSynchronize(stream);
  });
  add("sleeps", [](cudaStream_t stream) {
    spin(stream, 100);
    std::this_thread::sleep_for(5ms);
  });
  add("polls", [](cudaStream_t stream) {
    spin(stream, 100);
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
  });
  for (const bool goes_on : {false, true}) {
    lb::add_operation(goes_on ? "downloads_and_goes_on" : "downloads", [goes_on] {
      return [goes_on, word = lb::DeviceArray<int>()](cudaStream_t stream) {
        spin(stream, 100);
        int copy = 0;
        LAUNCHBENCH_CHECK(
            cudaMemcpyAsync(&copy, word, sizeof copy, cudaMemcpyDeviceToHost, stream));
        if (goes_on) spin(stream, 500);
      };
    });
  }
  add("frees", [](cudaStream_t stream) {
    const lb::DeviceArray<int> scratch;
    spin(stream, 100);
  });
  // It stops the process once, at a call that finds its stream held, and the test sends SIGCONT.
  for (const int held_calls : {1, 100, 2000}) {
    lb::add_operation("paused" + lb::axis("call", held_calls),
                      [left = std::make_shared<int>(held_calls)] {
                        return [left](cudaStream_t stream) {
                          if (cudaStreamQuery(stream) == cudaErrorNotReady && --*left == 0)
                            std::raise(SIGSTOP);
                          launch(stream);
                        };
                      });
  }
}

void add_straying() {
  add("ignores_stream", [](cudaStream_t) { launch(nullptr); });
  add("mostly_default_stream", [](cudaStream_t stream) {
    launch(stream);
    spin(nullptr, 100);
  });
  add("partly_default_stream", [](cudaStream_t stream) {
    spin(stream, 100);
    spin(nullptr, 10);
  });
  for (const bool forks : {false, true}) {
    lb::add_operation(forks ? "forks_and_joins" : "only_joins", [forks] {
      return [forks, side = lb::Stream(),
              event = lb::Event(cudaEventDisableTiming)](cudaStream_t stream) {
        if (forks) {
          LAUNCHBENCH_CHECK(cudaEventRecord(event, stream));
          LAUNCHBENCH_CHECK(cudaStreamWaitEvent(side, event, 0));
        }
        spin(side, 100);
        LAUNCHBENCH_CHECK(cudaEventRecord(event, side));
        LAUNCHBENCH_CHECK(cudaStreamWaitEvent(stream, event, 0));
        launch(stream);
      };
    });
  }
  add("nothing", [](cudaStream_t) {});
}

template <class Call>
lb::Verdict whether_it_throws(Call call) {
  lb::Verdict verdict{
      .question = "Does it throw?", .observed = lb::Answer::no, .evidence = {}, .documented = {}};
  try {
    call();
  } catch (const std::exception& error) {
    verdict.observed = lb::Answer::yes;
    verdict.evidence = error.what();
  }
  return verdict;
}

void add_misuses() {
  lb::add_experiment("misuse/stale_stamp", [] {
    return whether_it_throws([] {
      lb::Stamps stamps;
      stamp_kernel<<<1, 1>>>(stamps.next());
      LAUNCHBENCH_CHECK(cudaDeviceSynchronize());
      stamps.rewind();
      stamps.next();
      (void)stamps.read();
    });
  });
  lb::add_experiment("misuse/empty_burst", [] {
    lb::Stamps stamps;
    return whether_it_throws([&] { lb::trace_burst(launch, stamps, 0); });
  });
  lb::add_experiment("misuse/queue_that_drains", [] {
    const lb::Operation slow = [](cudaStream_t stream) {
      spin(stream, 20);
      std::this_thread::sleep_for(60us);
    };
    return calls_into_a_full_queue(
        slow, 20us, static_cast<int>(lb::measure_depth(launch).figure("depth").value));
  });
}

lb::Readings beside_a_busy_stream() {
  const lb::Stream borrowed;
  const lb::Stream busy;
  lb::Meter meter({.stream = borrowed.get()});
  meter.measure(launch);
  spin(busy, 900'000);
  lb::Readings readings = meter.measure(launch);
  readings.add("still_busy", lb::Side::device, cudaStreamQuery(busy) == cudaErrorNotReady ? 1 : 0,
               lb::Unit::calls);
  return readings;
}

}  // namespace

int main(int argc, char** argv) {
  add("plain", launch);
  add("kernel", launch);
  add_filling_the_queue();
  add_stalling();
  add_straying();
  add_misuses();
  add("throws", [](cudaStream_t) { throw std::runtime_error("no such luck"); });
  add("bad_launch", [](cudaStream_t stream) { kernel<<<1, 4096, 0, stream>>>(true); });
  lb::add_operation("tunes_first", [] {
    return [calls = 0](cudaStream_t stream) mutable {
      if (calls++ == 0) std::this_thread::sleep_for(50ms);
      spin(stream, 10);
    };
  });
  lb::add_operation("reads", [] {
    constexpr int count = 256 * 1024;
    return [values = lb::DeviceArray<float>(count), sum = lb::DeviceArray<float>()](
               cudaStream_t stream) { sum_kernel<<<1, 1, 0, stream>>>(values, count, sum); };
  });
  const auto spinning = [](std::uint64_t microseconds) {
    return [=] { return [=](cudaStream_t stream) { spin(stream, microseconds); }; };
  };
  lb::add_comparison("spins", spinning(100),
                     {{"shorter", spinning(50)}, {"longer", spinning(110)}});
  lb::add_experiment("own/borrowed_stream", beside_a_busy_stream);
  lb::add_timing("own/fails_once", [calls = 0]() mutable {
    if (calls++ == 0) lb::check(cudaSetDevice(-1), "the first repetition");
    return lb::measure_round_trip(launch);
  });
  lb::add_experiment("own/outstays_gate", [] {
    const lb::Stream stream;
    lb::Gate gate;
    gate.shut(stream);
    LAUNCHBENCH_CHECK(cudaStreamSynchronize(stream));
    gate.finish();
    return lb::measure_round_trip(launch);
  });
  lb::add_experiment("own/kills_context", [] {
    lb::require_fault_permission();
    return lb::measure_round_trip([](cudaStream_t stream) { kernel<<<1, 1, 0, stream>>>(false); });
  });
  lb::add_experiment("own/last", [] { return lb::measure_round_trip(launch); });
  return lb::run(argc, argv);
}
