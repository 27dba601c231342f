// Google Benchmark's flags are parsed here too: its own parser exits on a mistake, with status 0 in
// some versions, and opens --benchmark_out before there is anything to write.
#include "app/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cctype>
#include <random>

#include "app/catalogue/catalogue.hpp"
#include "core/build_info.hpp"
#include "core/errors.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

struct Inapplicable {
  const char* flag;
  const char* reason;
};

constexpr std::array<Inapplicable, 7> inapplicable{{
    {"--benchmark_min_time", "sample counts are fixed; raise --benchmark_repetitions instead"},
    {"--benchmark_min_warmup_time", "each repetition warms itself up"},
    {"--benchmark_perf_counters", "they would count set-up and waiting, not the timed calls"},
    {"--benchmark_counters_tabular", "metrics are always shown in tables"},
    {"--benchmark_display_aggregates_only", "the console always shows summaries"},
    {"--benchmark_color", "the console uses no colour"},
    {"--v", "there is no log to turn up"},
}};

// Takes out what the parser must not see, and puts the rest in the reverse order that it wants.
std::vector<std::string> arguments_to_parse(Options& options) {
  std::vector<std::string> arguments;
  for (std::size_t i = 1; i < options.command.size(); ++i) {
    const std::string& argument = options.command[i];
    const std::string flag = argument.substr(0, argument.find('='));
    const auto* ignored = std::ranges::find(inapplicable, flag, &Inapplicable::flag);
    if (ignored != inapplicable.end()) {
      options.notes.push_back(fmt::format("{} does not apply: {}", flag, ignored->reason));
    } else if (argument == flag + "=" && flag.starts_with("--")) {
      // CLI11 would take the next argument for the empty value.
      arguments.insert(arguments.end(), {flag, ""});
    } else {
      arguments.push_back(argument);
    }
  }
  std::ranges::reverse(arguments);
  return arguments;
}

void add_context(Options& options, const std::string& pair) {
  const std::size_t equals = pair.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw UsageError(fmt::format("--benchmark_context takes key=value, not '{}'", pair));
  }
  const std::string key = pair.substr(0, equals);
  for (const char* own : {"launchbench", "date", "host_name", "executable", "num_cpus", "caches",
                          "mhz_per_cpu", "cpu_scaling_enabled", "aslr_enabled", "load_avg",
                          "library_version", "library_build_type", "json_schema_version"}) {
    if (key == own) throw UsageError("--benchmark_context can't replace the file's own " + key);
  }
  options.context[key] = pair.substr(equals + 1);
}

void set_device(Options& options, const std::string& device) {
  options.all_devices = device == "all";
  options.device = parse_count(device);
  if (!options.all_devices && !options.device) {
    throw UsageError(fmt::format("--device takes a GPU's index or 'all', not '{}'", device));
  }
}

void require_format(const char* flag, const std::string& format, const char* other) {
  if (format == "json" || format == other) return;
  throw UsageError(fmt::format(
      "{}={} does not apply. Use json; `launchplot export` makes CSV of it", flag, format));
}

// As in Google Benchmark, --benchmark_x falls back on the variable BENCHMARK_X.
void allow_variables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    for (std::string name : option->get_lnames()) {
      if (!name.starts_with("benchmark_")) continue;
      for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
      option->envname(name);
    }
  }
}

// False after printing the help or the version.
bool parse(CLI::App& app, std::vector<std::string> reversed_arguments) {
  try {
    app.parse(std::move(reversed_arguments));
    return true;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw UsageError(std::string(error.what()) + ". See --help");
    app.exit(error);
    return false;
  }
}

template <class Time>
void add_seconds(CLI::App& app, const std::string& flag, Time& time, double least,
                 const char* help) {
  const auto set = [&time, flag, least](const std::string& text) {
    double seconds = 0;
    const bool is_valid =
        CLI::detail::lexical_cast(text, seconds) && seconds >= least && seconds <= 1e9;
    if (!is_valid) {
      throw UsageError(
          fmt::format("{} takes a number of seconds, {} or more, not '{}'", flag, least, text));
    }
    time = std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
  };
  app.add_option_function<std::string>(flag, set, help)->type_name("SECONDS");
}

}  // namespace

std::optional<WatchOptions> parse_watch_options(const std::vector<std::string>& command) {
  WatchOptions options;
  options.command = command;
  CLI::App app(
      "Runs a program unchanged, and says what sets its pace, at which line, and what each fix\n"
      "would gain. Put the program's command after the options: launchbench watch -- COMMAND...",
      "launchbench watch");
  app.option_defaults()->take_last();
  app.add_option_function<std::string>(
         "-o,--out", [&](const std::string& name) { options.out = name; },
         "The result file (default: launchbench-watch.json); may hold {host} {gpu} {model} {rank} "
         "{time}")
      ->type_name("FILE");
  add_seconds(app, "--skip", options.skip, 0, "Leave out this much of the start");
  add_seconds(app, "--for", options.length, 0.01, "Then watch for this long; the program runs on");
  add_seconds(app, "--every", options.every, 0.01, "Print a line and renew the file this often");
  app.add_flag("--anonymize", options.anonymize,
               "Leave host name, UUID, paths, arguments and source text out of the file");
  app.footer(
      "The summary goes to standard error. The exit status is the program's; if that was not\n"
      "started, 1 for an error, 2 for wrong usage, 126 if it can't be run, 127 if it was not "
      "found.");

  // The parser must not see the program's own arguments.
  auto word = command.begin() + 2;
  while (word != command.end() && word->starts_with('-') && *word != "--") {
    const CLI::Option* option = app.get_option_no_throw(*word++);
    if (option == nullptr || option->get_expected_min() == 0) continue;
    if (word == command.end() || *word == "--") throw UsageError(word[-1] + " needs a value");
    ++word;
  }
  if (!parse(app, {std::make_reverse_iterator(word), command.rend() - 2})) return std::nullopt;
  if (word != command.end() && *word == "--") ++word;
  options.program.assign(word, command.end());
  if (options.program.empty()) {
    throw UsageError("watch needs a command, as in: launchbench watch -- python train.py");
  }
  if (options.out == "") throw UsageError("-o needs a file's name");
  return options;
}

std::optional<Options> parse_options(const std::vector<std::string>& command) {
  Options options;
  options.command = command;
  Settings& chosen = options.settings;
  std::string device;
  std::uint32_t seed = std::random_device()();
  std::string format = "console";
  std::string out_format = "json";
  std::vector<std::string> context;

  CLI::App app("Measures CUDA launch latency, queue depth, and what waits for what.",
               std::filesystem::path(command.front()).filename());
  if (is_the_catalogue()) {
    app.description(
        app.get_description() +
        "\nTo find what sets the pace of your own program: launchbench watch -- COMMAND");
  }
  app.option_defaults()->take_last();
  app.set_version_flag("--version", fmt::format("launchbench {}", build_info::version));
  app.add_flag("--quick", options.quick, "Only the headline measurements");
  app.add_option("--device", device, "A GPU's index, or all (default: 0, or the local rank)");
  app.add_flag("--list-devices", options.list_devices, "List the GPUs");
  app.add_flag("--anonymize", options.anonymize, "Leave host name, UUID and paths out of the JSON");
  app.add_flag("--brief,--benchmark_dry_run", chosen.brief,
               "One repetition of few samples, for a readable trace");
  app.add_flag("--cold-l2", chosen.cold_l2,
               "Empty the L2 cache before each sample of an operation");
  app.add_option("--seed", seed, "For the order of paired blocks (default: random)");
  app.add_flag("--nvtx-samples", chosen.sample_ranges, "An NVTX range for each sample");
  app.add_flag("--allow-device-fault", chosen.allow_fault,
               "Also run the experiment that fails a kernel, which the driver logs");
  app.add_flag("--benchmark_list_tests", options.list_tests, "List the measurements");
  app.add_option("--benchmark_filter", options.filter,
                 "A regular expression for names; with a leading -, those to leave out");
  const auto* repetitions = app.add_option("--benchmark_repetitions", chosen.repetitions,
                                           "Of each timing (default: up to 10)")
                                ->check(CLI::Range(1, 10000));
  app.add_option("--benchmark_out", options.out,
                 "The JSON file; may hold {host} {gpu} {model} {rank} {time}");
  app.add_option("--benchmark_out_format", out_format, "json");
  app.add_option("--benchmark_format", format, "console or json, for standard output");
  app.add_option("--benchmark_context", context, "key=value,... to record in the JSON")
      ->take_all()
      ->delimiter(',');
  app.add_option("--benchmark_time_unit", options.time_unit, "Of the JSON's `benchmarks` rows")
      ->check(CLI::IsMember({"ns", "us", "ms", "s"}));
  app.add_flag("--benchmark_report_aggregates_only", options.aggregates_only,
               "Leave single repetitions out of the `benchmarks` rows");
  app.add_flag("--benchmark_enable_random_interleaving", options.interleave,
               "=false runs each timing's repetitions back to back");
  app.footer(
      "Exit status: 0 done, skips included; 1 a measurement failed, a promise was broken or the\n"
      "results could not be written; 2 wrong usage; 3 no usable GPU; 128+N after signal N.");
  allow_variables(app);

  if (!parse(app, arguments_to_parse(options))) return std::nullopt;
  require_format("--benchmark_format", format, "console");
  require_format("--benchmark_out_format", out_format, "json");
  options.json_to_stdout = format == "json";
  if (app.count("--device") > 0) set_device(options, device);
  for (const std::string& pair : context) add_context(options, pair);
  options.repetitions_given = repetitions->count() > 0;
  if (chosen.brief && !options.repetitions_given) chosen.repetitions = 1;
  chosen.seed = seed;
  chosen.under_run = true;
  return options;
}

}  // namespace launchbench
