// From the command line to a session for each chosen GPU.
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "app/child.hpp"
#include "app/console/messages.hpp"
#include "app/exit_status.hpp"
#include "app/output_name.hpp"
#include "app/session/session.hpp"
#include "app/watch/command.hpp"
#include "app/watch/environment.hpp"
#include "core/errors.hpp"
#include "os/rank.hpp"
#include "os/signals.hpp"
#include "os/subprocess.hpp"
#include "os/system.hpp"
#include "results/conclusions/conclusions.hpp"
#include "results/machine.hpp"

namespace launchbench {
namespace {

int print(const std::string& text) {
  if (write_all(STDOUT_FILENO, text)) return exit_done;
  say(fmt::format("can't write standard output: {}", std::strerror(errno)));
  return exit_failed;
}

int list_devices(Platform& platform) {
  std::string lines;
  for (const Gpu& gpu : platform.gpus()) {
    lines += fmt::format("{}: {} ({}, compute capability {}.{}, {} MiB)\n", gpu.index, gpu.name,
                         generation(gpu.major, gpu.minor), gpu.major, gpu.minor,
                         gpu.memory_bytes >> 20U);
  }
  return print(lines);
}

int list_measurements(const std::vector<Measurement>& measurements) {
  std::string lines;
  for (const Measurement& each : measurements) lines += each.name + "\n";
  return print(lines);
}

// A process for each, so that every GPU is measured with one context and a fault ends only its own.
int run_each_gpu(const Options& options, const std::vector<Gpu>& gpus,
                 const Interruption& signals) {
  if (!options.out.empty() && !has_placeholder(options.out, "gpu")) {
    throw UsageError("--device all writes a file for each GPU: put {gpu} in --benchmark_out");
  }
  if (options.json_to_stdout) {
    throw UsageError("one JSON document holds one GPU: use --benchmark_out with --device all");
  }
  int worst = exit_done;
  for (const Gpu& gpu : gpus) {
    if (signals.stop->requested()) break;
    auto arguments = options.command;
    arguments.push_back(fmt::format("--device={}", gpu.index));
    // The child dies with this process, and has a last resort of its own that lets it save first.
    signals.handlers.put_off_exit(true);
    Subprocess process({.executable = "/proc/self/exe", .arguments = arguments});
    std::optional<int> status;
    while (!(status = process.poll())) {
      if (signals.stop->requested()) process.signal(signals.stop->signal());
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    signals.handlers.put_off_exit(false);
    if (WIFSIGNALED(*status)) {
      say(fmt::format("the run on GPU {} died of signal {}", gpu.index, WTERMSIG(*status)));
    }
    worst = std::max(worst, WIFEXITED(*status) ? WEXITSTATUS(*status) : exit_failed);
  }
  return worst;
}

void require_a_name_for_each_rank(const Options& options, const Rank& rank, int gpus) {
  const std::string& out = options.out;
  if (out.empty() || rank.size == 1 || has_placeholder(out, "rank")) return;
  const bool indices_differ = !options.device && !options.all_devices && rank.local_size <= gpus;
  if (has_placeholder(out, "host") &&
      (rank.local_size == 1 || (indices_differ && has_placeholder(out, "gpu"))))
    return;
  throw UsageError(
      fmt::format("{} ranks would write one file: put {{rank}} in --benchmark_out", rank.size));
}

Json describe(const Rank& rank, const Options& options, int gpus) {
  // Ranks may each have been given their own --device, or shown their own GPUs.
  const bool is_unknown = options.device || environment_variable("SLURM_GPUS_PER_TASK") ||
                          (gpus == 1 && environment_variable("CUDA_VISIBLE_DEVICES"));
  return {{"rank", rank.rank},
          {"size", rank.size},
          {"local_rank", rank.local_rank},
          {"shares_gpu", is_unknown && rank.local_size > 1 ? Json() : Json(rank.shares_gpu(gpus))}};
}

int measure(const Options& options, const std::vector<Measurement>& measurements,
            Platform& platform, const std::shared_ptr<Stop>& stop) {
  const std::optional<Rank> found_rank = find_rank();
  const Rank rank = found_rank.value_or(Rank{});
  require_a_name_for_each_rank(options, rank, rank.local_size);  // even with enough GPUs
  // Where the name allows, a bad path is refused even before looking for a GPU.
  std::optional<OutputFile> output;
  const std::string early_name = expand_output_name(options.out, {}, rank.rank);
  if (!options.out.empty() && !has_placeholder(options.out, "gpu") &&
      !has_placeholder(options.out, "model")) {
    output.emplace(early_name);
  }

  SignalHandlers handlers(*stop);
  const Interruption signals{stop, handlers};
  const std::vector<Gpu> gpus = platform.gpus();
  const int count = static_cast<int>(gpus.size());
  require_a_name_for_each_rank(options, rank, count);
  if (options.all_devices && count > 1) return run_each_gpu(options, gpus, signals);
  const int index = options.device.value_or(rank.device(count));
  if (index >= count) {
    throw UsageError(fmt::format("there is no GPU {}. --list-devices lists the {}", index, count));
  }
  const Gpu& gpu = gpus[static_cast<std::size_t>(index)];
  if (!options.out.empty() && !output)
    output.emplace(expand_output_name(options.out, gpu, rank.rank));

  const Json rank_json = found_rank ? describe(rank, options, count) : Json();
  return Session(options, measurements, platform, signals, gpu, rank_json,
                 output ? &*output : nullptr)
      .run();
}

int dispatch(const std::vector<std::string>& command, Platform& platform) {
  if (const auto status = serve_parent(command, platform)) return *status;
  if (is_the_catalogue() && command.size() > 1 && command[1] == "watch") {
    const std::optional<WatchOptions> options = parse_watch_options(command);
    return options ? watch_command(*options) : exit_done;
  }
  if (is_the_catalogue()) restart_if_watched(command);
  const std::optional<Options> options = parse_options(command);
  if (!options) return exit_done;
  for (const std::string& note : options->notes) say("note: " + note);
  if (options->list_devices) return list_devices(platform);
  const auto measurements = select_measurements(options->filter, options->quick);
  if (options->list_tests) return list_measurements(measurements);
  const auto stop = std::make_shared<Stop>();
  const int status = measure(*options, measurements, platform, stop);
  return stop->requested() ? exit_signal_base + stop->signal() : status;
}

}  // namespace

int run(const std::vector<std::string>& command, Platform& platform) {
  const auto fail = [](const std::string& message, int status) {
    show_progress("");
    say(message);
    return status;
  };
  try {
    return dispatch(command, platform);
  } catch (const UsageError& error) {
    return fail(error.what(), exit_usage);
  } catch (const NoGpu& error) {
    for (const Json& warning : environment_warnings(launch_environment())) {
      say("warning: " + word_warning(warning));
    }
    return fail(fmt::format("no usable GPU: {}", error.what()), exit_no_gpu);
  } catch (const std::exception& error) {
    return fail(fmt::format("error: {}", error.what()), exit_failed);
  }
}

}  // namespace launchbench
