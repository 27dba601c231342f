#include <fmt/format.h>

#include "core/units.hpp"
#include "results/conclusions/causes.hpp"

namespace launchbench {
namespace {

std::string figure_in(const Json& figures, const char* key, const char* unit) {
  return format_value(figures.at(key), unit);
}

std::string word_pause_cause(const Json& figures) {
  const std::string cause = figures.at("cause");
  if (cause == "none") return "A pause costs little on this machine.";
  if (cause == "too_noisy") return "That varied too much to tell whether a pause costs anything.";
  if (cause == "gpu_idle") return "The cause is the GPU going idle, not the thread's sleep.";
  if (cause == "host_sleep") return "The cause is the host thread's sleep, not the idle GPU.";
  if (cause == "host") {
    return "The cause is on the host, not the idle GPU: the launch call itself is slow, even while "
           "the GPU is busy.";
  }
  if (cause == "host_caches") {
    return fmt::format(
        "The cause is on the host, and cold CPU caches are enough to explain most of it: emptying "
        "them, with no pause, gives {}.",
        figure_in(figures, "cache_flush_ns", "ns"));
  }
  return "These measurements don't separate the causes.";
}

}  // namespace

std::string word_depth_law(const Json& figures) {
  if (figures.at("holds").is_null()) {
    return fmt::format(
        "The queue has {} slots, and no size of kernel parameters that was tried "
        "fills it sooner.",
        figure_in(figures, "slots", "calls"));
  }
  if (figures["holds"] == false) {
    const bool has_error = !figures.at("worst_error").is_null();
    return "A limit in slots and a limit in bytes do not explain the queue's depth on this "
           "machine" +
           (has_error ? ": they miss by up to " + figure_in(figures, "worst_error", "calls") +
                            " launches."
                      : ".");
  }
  return fmt::format(
      "The queue has {} slots and a buffer of {}. A launch takes one slot, and {} plus its "
      "parameters, so fewer launches fit once the parameters exceed {}.",
      figure_in(figures, "slots", "calls"), figure_in(figures, "buffer_bytes", "bytes"),
      figure_in(figures, "launch_bytes", "bytes"), figure_in(figures, "crossover_bytes", "bytes"));
}

std::string word_pause_cost(const Json& figures) {
  std::string remedies;
  for (const auto& [key, remedy] :
       {std::pair{"spin_ns", "spinning instead of sleeping"},
        std::pair{"busy_gpu_ns", "keeping the GPU busy"},
        std::pair{"warm_up_ns", "an untimed warm-up launch in another stream"}}) {
    if (figures.at(key).is_null()) continue;
    remedies += fmt::format("{}{} ({})", remedies.empty() ? " What helps: " : "; ", remedy,
                            figure_in(figures, key, "ns"));
  }
  return fmt::format("After a 10 ms sleep, a launch takes {} to complete, {} times the usual. {}{}",
                     figure_in(figures, "complete_ns", "ns"),
                     figure_in(figures, "complete_ratio", "ratio"), word_pause_cause(figures),
                     remedies.empty() ? "" : remedies + ".");
}

std::string word_gap_levels(const Json& figures) {
  const std::string fast = figure_in(figures, "fast_ns", "ns");
  if (figures.at("launches").is_null()) {
    return fmt::format(
        "Kernels in a graph start {} apart in a process that has used one stream, and within 10% "
        "of that after {} launches in a second stream.",
        fast, figure_in(figures, "most_launches", "calls"));
  }
  return fmt::format(
      "Kernels in a graph start {} apart in a process that has used one stream, and {} apart after "
      "{} launches in a second stream. The other gap/ rows are taken after such launches.",
      fast, figure_in(figures, "slow_ns", "ns"), figure_in(figures, "launches", "calls"));
}

}  // namespace launchbench
