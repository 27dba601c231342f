// A launch after a pause, and what in the pause makes it dear.
#include <thread>

#include "shared/operations.hpp"

namespace {

using namespace std::chrono_literals;

constexpr auto pause_length = 10ms;

// `before` takes about that long, and so does `after` together with it.
lb::Readings launch_between(
    lb::Duration length, const std::function<void()>& before,
    const std::function<void()>& after = [] {}) {
  const auto trip = [&, launch = empty_launch()](cudaStream_t stream) {
    (void)launch.time_round_trip(stream, 4);  // so that only the pause makes anything cold
    before();
    const lb::RoundTrip times = launch.time_round_trip(stream);
    after();
    return times;
  };
  return lb::detail::measure_against_plain(trip, {.cost = length});
}

lb::Readings after_sleeping(std::chrono::nanoseconds length) {
  return launch_between(length, [=] { std::this_thread::sleep_for(length); });
}

lb::Readings after_spinning() {
  return launch_between(pause_length, [] { spin_for(pause_length); });
}

lb::Readings after_sleeping_beside_a_kernel() {
  require_asynchronous_launches();
  const lb::Stream other;
  const lb::Operation busy = spin_launch(std::chrono::nanoseconds(pause_length + 1ms).count());
  return launch_between(
      pause_length,
      [&] {
        busy.submit(other);
        std::this_thread::sleep_for(pause_length);
      },
      [&] { LAUNCHBENCH_CHECK(cudaStreamSynchronize(other)); });
}

lb::Readings after_emptying_the_caches() {
  constexpr std::size_t cache_line = 64;
  std::vector<char> memory(std::size_t{8} << 20U);  // several times a core's own caches
  return launch_between(500us, [&] {
    volatile char* bytes = memory.data();
    for (std::size_t i = 0; i < memory.size(); i += cache_line) bytes[i] = 1;
  });
}

lb::Readings after_sleeping_and_warming_up() {
  const lb::Stream other;
  const lb::Operation launch = empty_launch();
  return launch_between(pause_length, [&] {
    std::this_thread::sleep_for(pause_length);
    (void)launch.time_round_trip(other);
  });
}

}  // namespace

LAUNCHBENCH_REGISTER() {
  for (const int quiet : {100'000, 1'000'000, 10'000'000}) {
    lb::add_timing("latency/kernel" + lb::axis("quiet_ns", quiet),
                   [=] { return after_sleeping(std::chrono::nanoseconds(quiet)); });
  }
  lb::add_timing("latency/kernel/after:sleep", [] { return after_sleeping(pause_length); });
  lb::add_timing("latency/kernel/after:spin", after_spinning);
  lb::add_timing("latency/kernel/after:sleep_busy_gpu", after_sleeping_beside_a_kernel);
  lb::add_timing("latency/kernel/after:cache_flush", after_emptying_the_caches);
  lb::add_timing("latency/kernel/after:sleep_warm_up", after_sleeping_and_warming_up);
}
