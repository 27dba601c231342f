#include <fmt/format.h>

#include <map>

#include "results/conclusions/conclusions.hpp"

namespace launchbench {

std::string word_warning(const Json& warning) {
  const Json& figures = warning.at("figures");
  const int count = figures.value("count", 0);
  const char* plural = count == 1 ? "" : "s";
  const std::map<std::string, std::string> sentences{
      {"invalid_queue_scale",
       fmt::format("CUDA_SCALE_LAUNCH_QUEUES={} is invalid, and the driver ignores it. Use 0.25x, "
                   "0.5x, 2x or 4x (which has hung Jetsons).",
                   figures.contains("value") ? figures["value"].get<std::string>() : "")},
      {"profiler",
       fmt::format("A profiler is attached ({}), and makes every CUDA call slower. Don't compare "
                   "these timings with those of an ordinary run.",
                   figures.value("name", ""))},
      {"brief", "--brief takes too few samples for reliable figures. Run without it to get them."},
      {"not_asynchronous",
       "Launches are not asynchronous here: each waits for its kernel. So `call` includes the "
       "kernel's time, and what needs queued work is skipped. Unset CUDA_LAUNCH_BLOCKING, or run "
       "without the tool that makes kernels run one at a time."},
      {"rank_shares_gpu",
       "This rank shares its GPU with another rank on this host, and they disturb each other's "
       "timings. Start one rank for each GPU."},
      {"gpu_shared",
       "Another process is using the GPU. Whenever it runs a kernel, ours must wait. Measure on an "
       "idle GPU."},
      {"mps",
       "The GPU is shared through MPS (the Multi-Process Service). Other processes' kernels can "
       "run beside ours and slow them, and launchbench can't tell when they do."},
      {"confidential_computing",
       "Confidential computing is on. It makes launches and copies slower, makes some asynchronous "
       "copies wait, and can make times from events wrong."},
      {"host_clock",
       fmt::format(
           "The host's clock runs at {:.3f} times the rate of the GPU's, as can happen under "
           "WSL2. Divide times taken on the host, such as `call` and `complete`, by that.",
           figures.value("rate", 1.0))},
      {"clocks_moved",
       fmt::format("The GPU's core or memory clock changed during the run (the core's lay between "
                   "{} and {} MHz), and times on the GPU change with it. For steady figures, lock "
                   "the clocks with nvidia-smi.",
                   figures.value("least_mhz", 0), figures.value("most_mhz", 0))},
      {"throttled", fmt::format("The GPU was slowed by {}, so times on the GPU may differ from run "
                                "to run.",
                                figures.value("reasons", ""))},
      {"busy_host",
       fmt::format("The host is busy: a thread that wanted a whole CPU got {:.0f}% of one. Every "
                   "timing that depends on the host may be too long (~ in tables). Stop the other "
                   "work, or reserve "
                   "CPUs for this process.",
                   100 * figures.value("cpu_share", 0.0))},
      {"one_cpu",
       "This process may use only one CPU, which it must share with the driver's threads, so "
       "timings may vary. Allow it two or more (with taskset, or mpirun --bind-to none)."},
      {"numa",
       fmt::format("This process may run on CPUs that are far from the GPU (on another NUMA node), "
                   "where launches are slower. Start it with numactl --cpunodebind={}.",
                   figures.value("node", 0))},
      {"disturbed",
       fmt::format("Another process on the GPU, a pause of this process or a change of the GPU's "
                   "clocks disturbed {} measurement{}. No conclusion is drawn from a disturbed "
                   "measurement. Run again when the machine is quiet.",
                   count, plural)},
      {"unstable_timings",
       fmt::format("{} timing{} marked ~ varied by more than 30% between repetitions, or came from "
                   "a busy host. For a firm figure, run again on a quiet host with more "
                   "--benchmark_repetitions.",
                   count, plural)}};
  return sentences.at(warning.at("code"));
}

}  // namespace launchbench
