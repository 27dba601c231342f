// One launch on a time line, by every instrument; and the other stream operations.
#include "latency/full_queue.hpp"
#include "shared/operations.hpp"

namespace {

constexpr lb::Plan plan{.samples = 200, .warm_up = 50};

lb::Readings kernel_latency(const lb::Operation& launch, std::uint64_t length_ns) {
  lb::Stamps stamps;
  // The events' own noise is a large share of a kernel of 1 µs, so that needs the most samples.
  const std::chrono::milliseconds budget(length_ns == 1000 ? 45 : 20);
  lb::Readings readings =
      lb::detail::measure_latency("latency" + lb::axis("kernel_ns", length_ns), launch, budget);
  return readings.merge(lb::measure_stamps(stamped_launch(stamps, length_ns), stamps));
}

// Large parameters go round a buffer of the driver's, and are slower on their first time round it.
lb::Readings parameters_against_plain(int bytes) {
  const lb::Operation launch = parameter_launch(bytes);
  const int launches = bytes < 4096 ? 0 : (4 << 20) / bytes;
  return against_plain(launch, {.warm_up = [&](cudaStream_t stream) {
                         (void)launch.time_round_trip(stream, launches);
                       }});
}

// A kernel in another stream, and one in this stream that waits for it.
lb::Operation cross_stream() {
  return [other = lb::Stream(), event = lb::Event(cudaEventDisableTiming),
          launch = empty_launch()](cudaStream_t stream) {
    launch.submit(other);
    LAUNCHBENCH_CHECK(cudaEventRecord(event, other));
    LAUNCHBENCH_CHECK(cudaStreamWaitEvent(stream, event, 0));
    launch.submit(stream);
  };
}

}  // namespace

LAUNCHBENCH_REGISTER() {
  lb::describe_family(
      {.name = "latency",
       .title = "One launch",
       .description =
           "When a call returns to the host, and when the device starts and finishes its work.",
       .position = 10});
  lb::add_timing("latency/kernel", [] {
    lb::Readings readings = kernel_latency(empty_launch(), 0);
    // These would set an empty kernel against an empty kernel.
    for (const char* metric : {"events_net", "call_ratio", "complete_ratio"})
      readings.erase(metric);
    return readings;
  });
  for (const std::uint64_t length : {1'000U, 10'000U, 100'000U, 1'000'000U}) {
    lb::add_timing("latency/spin" + lb::axis("kernel_ns", length),
                   [=] { return kernel_latency(spin_launch(length), length); });
  }
  for (const int bytes : parameter_sizes) {
    lb::add_timing("latency/kernel" + lb::axis("param_bytes", bytes),
                   [=] { return parameters_against_plain(bytes); });
  }
  for (const Route& route : routes) {
    lb::add_timing(std::string("latency/copy") + route.axes + "/bytes:4096",
                   [=] { return round_trips(plan, Copy(route, 4096)); });
  }
  lb::add_timing("latency/memset/bytes:4096",
                 [] { return round_trips(plan, memset_operation(4096)); });
  for (const bool timed : {true, false}) {
    lb::add_timing("latency/event" + lb::axis("timing", timed ? "on" : "off"),
                   [=] { return round_trips(plan, event_record(timed)); });
  }
  lb::add_timing("latency/cross_stream", [] { return round_trips(plan, cross_stream()); });
  lb::add_timing("latency/full_queue/kernel_ns:20000", [] {
    return calls_into_a_full_queue(spin_launch(20'000), lb::Duration(20'000), kernel_depth());
  });
  lb::add_experiment("latency/device_launch",
                     [] { return lb::run_child(nested_child("latency/device_launch")).readings; });
}
