// What the catalogue asks of a machine before it measures. Nothing here is promised to stay.
#pragma once

#include <string>

namespace launchbench::detail {

struct Machine {
  int driver_version = 0;  // the newest CUDA that the driver supports: 12010 is 12.1
  int toolkit_version = 0;
  bool integrated = false;  // as on a Jetson
  bool mps = false;
};

// That of the current GPU. It takes a few microseconds.
Machine this_machine();

// Each throws Skip if the machine does not qualify.

// Both the toolkit and the driver must have that version. `what` ends "needs CUDA 12.1 for ".
void require_cuda(int version, const std::string& what, const Machine& machine = this_machine());
// `why` ends "not run under MPS, because ".
void require_no_mps(const std::string& why, const Machine& machine = this_machine());
// `scale` is a value for CUDA_SCALE_LAUNCH_QUEUES.
void require_queue_scale(const std::string& scale, const Machine& machine = this_machine());

}  // namespace launchbench::detail
