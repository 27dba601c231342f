// When a kernel's output and errors reach the host.
#include <cstdio>
#include <launchbench/child.hpp>

#include "semantics/assert.cuh"
#include "shared/kernels.cuh"

namespace {

// It works first, so that it is certainly still running when a host that doesn't wait leaves main.
__global__ void printing_kernel() {
  lb::spin_from(lb::device_now(), 20'000'000);
  printf("printed by the device\n");
}

lb::Readings print(bool synchronise) {
  printing_kernel<<<1, 1>>>();
  lb::check(cudaGetLastError(), "the launch");
  if (synchronise) lb::check(cudaDeviceSynchronize(), "the kernel");
  return {};
}

constexpr int processes = 3;

lb::Readings output_arrives(const std::vector<lb::ChildResult>& children, bool synchronise) {
  int arrived = 0;
  for (const lb::ChildResult& child : children) {
    if (child.output.find("printed by the device") != std::string::npos) ++arrived;
  }
  lb::Readings readings = lb::Verdict{
      .question = std::string("Does device printf always arrive from a process that exits ") +
                  (synchronise ? "after" : "without") + " synchronising?",
      .observed = lb::yes_if(arrived == processes),
      .evidence = "It arrived from " + std::to_string(arrived) + " of " +
                  std::to_string(processes) + " processes.",
      .documented = "Synchronising flushes the buffer. Exiting does not.",
      .promised = synchronise ? std::optional(lb::Answer::yes) : std::nullopt};
  readings.add("arrived", lb::Side::both, static_cast<double>(arrived) / processes,
               lb::Unit::ratio);
  return readings;
}

__global__ void asserting_kernel(bool succeed) { assert(succeed); }

lb::Readings bad_configuration() {
  const auto launch = [](int threads) {
    asserting_kernel<<<1, static_cast<unsigned>(threads)>>>(true);
    const cudaError_t status = cudaGetLastError();
    lb::check(cudaDeviceSynchronize(), "the call after the launch");
    return status;
  };
  const cudaError_t status = launch(device_attribute(cudaDevAttrMaxThreadsPerBlock) + 1);
  return lb::Verdict{
      .question = "Is a bad launch configuration reported at the launch?",
      .observed = lb::yes_if(status != cudaSuccess),
      .evidence = std::string("With one thread too many in a block, cudaGetLastError gave ") +
                  cudaGetErrorName(status) + " at once, and the next call succeeded.",
      .documented = "cudaGetLastError, straight after a launch, gives the launch's own errors.",
      .promised = lb::Answer::yes,
      .control = lb::Control{"A valid configuration.", lb::yes_if(launch(1) != cudaSuccess)}};
}

lb::Readings failing_kernel() {
  asserting_kernel<<<1, 1>>>(false);
  const cudaError_t at_launch = cudaGetLastError();
  const cudaError_t later = cudaDeviceSynchronize();
  return lb::Verdict{.question = "Is a kernel's own failure reported only at a later call?",
                     .observed = lb::yes_if(at_launch == cudaSuccess && later == cudaErrorAssert),
                     .evidence = std::string("After a failing assert, the launch gave ") +
                                 cudaGetErrorName(at_launch) + ", and cudaDeviceSynchronize " +
                                 cudaGetErrorName(later) + ".",
                     .documented = "An asynchronous error is reported by some later call."};
}

}  // namespace

LAUNCHBENCH_REGISTER() {
  for (const bool synchronise : {false, true}) {
    const std::string name =
        "semantics/printf_at_exit" + lb::axis("sync", synchronise ? "yes" : "no");
    lb::add_child_task(name, [=] { return print(synchronise); });
    const auto children = [=] {
      if (!synchronise)
        lb::detail::require_no_mps("exiting while a kernel runs can harm other clients");
      return std::vector(processes, child_with_one_stream(name));
    };
    lb::detail::add_experiment_of_children(name, children,
                                           [=](const std::vector<lb::ChildResult>& results) {
                                             return output_arrives(results, synchronise);
                                           });
  }
  lb::add_experiment("semantics/bad_configuration_reported_at_launch", bad_configuration);
  lb::add_child_task("failing kernel", failing_kernel);
  lb::add_experiment("semantics/kernel_failure_reported_later", [] {
    lb::require_fault_permission();
    lb::detail::require_no_mps("a failed kernel can end other clients too");
    return lb::run_child({"failing kernel"}).readings;
  });
}
