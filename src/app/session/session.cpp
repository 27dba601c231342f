#include "app/session/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "app/console/console.hpp"
#include "app/console/messages.hpp"
#include "app/exit_status.hpp"
#include "app/session/attempt.hpp"
#include "device/nvtx.hpp"
#include "measure/operation/subject.hpp"
#include "results/document.hpp"

namespace launchbench {
namespace {

// `complete`, or else the first time among the metrics, or else how long measuring took.
RowTime row_time(const Readings& readings, Duration spent) {
  const Metric* metric = readings.find("complete");
  if (metric == nullptr) {
    const auto first = std::ranges::find(readings.metrics, Unit::ns, &Metric::unit);
    if (first == readings.metrics.end()) return {.time = spent, .label = "time spent measuring"};
    metric = &*first;
  }
  return {.time = Duration(readings.figure(metric->name).value), .label = metric->name};
}

}  // namespace

Session::Session(const Options& options, const std::vector<Measurement>& measurements,
                 Platform& platform, Interruption signals, Gpu gpu, Json rank, OutputFile* output)
    : options_(options),
      measurements_(measurements),
      platform_(platform),
      signals_(std::move(signals)),
      config_{.settings = options.settings, .stop = signals_.stop},
      rank_(std::move(rank)),
      output_(output),
      result_log_(measurements, !options.repetitions_given),
      disturbance_log_(platform, measurements.size()),
      context_(benchmark_context(options)),
      header_{.gpu = std::move(gpu),
              .survey = {},
              .contention = {},
              .command = options.command,
              .seed = options.settings.seed.value_or(0),
              .brief = options.settings.brief,
              .cold_l2 = options.settings.cold_l2} {
  config_.settings.device = header_.gpu.index;
  config_.settings.exclusive_gpu = header_.gpu.exclusive;
  for (const Measurement& each : measurements) {
    steps_ += each.is_timing ? static_cast<std::size_t>(options.settings.repetitions) : 1;
  }
}

int Session::run() {
  std::vector<std::string> families;
  for (const MeasurementFamily& family : registered_families()) families.push_back(family.name);
  nvtx::order_families(std::move(families));
  const ShutdownTimer shutdown_timer(*config_.stop, [this] { publish(); });
  nvtx::name_thread("launchbench main");
  show_progress("calibrating");
  survey();
  check_contention();
  run_schedule(
      measurements_, options_, [this](std::size_t index) { return repeat(index); }, result_log_);
  check_contention();
  return publish();
}

void Session::survey() {
  platform_.open(header_.gpu.index);
  Survey survey = platform_.survey(header_.gpu, *config_.calibration);
  const std::scoped_lock lock(mutex_);
  header_.survey = std::move(survey);
  surveyed_ = true;
}

void Session::look_at_gpu(const std::function<void()>& look) {
  if (header_.survey.unmeasurable || result_log_.stopped()) return;
  try {
    look();
  } catch (const std::exception& error) {
    result_log_.stop(fmt::format("the GPU became unusable ({})", error.what()));
  }
}

// Before the run, when it is due, and after the run. The worst stands.
void Session::check_contention() {
  if (config_.stop->requested()) return;
  Contention now;
  look_at_gpu([&] { now = platform_.contention(); });
  contention_checked_ = Clock::now();
  const std::scoped_lock lock(mutex_);
  header_.contention.keep_worst(now);
}

// Every 10 s, or sooner if this thread has lately had to wait for a CPU.
bool Session::contention_is_due() {
  using namespace std::chrono_literals;
  const auto now = Clock::now();
  if (now - cpu_checked_ < 1s) return false;
  const Duration waited = ThreadId::of_this_thread().time_without_a_cpu();
  const double share_lost =
      (waited - std::exchange(without_a_cpu_, waited)) / (now - std::exchange(cpu_checked_, now));
  const bool is_news =
      1 - share_lost < least_cpu_share && header_.contention.cpu_share >= least_cpu_share;
  return is_news || now - contention_checked_ > 10s;
}

void Session::note_signal() {
  if (const int number = config_.stop->signal(); number != 0) {
    result_log_.stop(fmt::format("signal {} ({}) stopped the run", number, strsignal(number)));
  }
}

Outcome Session::run_body(std::size_t index) {
  // Repetitions are interleaved at random, so each takes its seed from its own place.
  MeterConfig config = config_;
  const std::string& name = measurements_[index].name;
  std::vector<std::uint32_t> place{header_.seed, result_log_.repetitions_of(index)};
  place.insert(place.end(), name.begin(), name.end());
  std::seed_seq seeds(place.begin(), place.end());
  config.settings.seed = std::mt19937(seeds)();
  const DefaultConfigScope scope(std::move(config));

  Outcome outcome = attempt(name, [&] {
    if (header_.survey.unmeasurable) throw Skip(*header_.survey.unmeasurable);
    Readings readings = retaking(measurements_[index].body);
    platform_.confirm_gpu();
    return readings;
  });
  // A user's operation that the machine can't run has failed. The catalogue must run anywhere.
  if (outcome.lacks_a_feature && !measurements_[index].provenance.own) {
    outcome.status = Status::skipped;
    outcome.reason = "needs a feature that this GPU or driver lacks: " + outcome.reason;
  }
  return outcome.status == Status::ok ? judge(name, std::move(outcome.readings)) : outcome;
}

Session::Repetition Session::take(std::size_t index) {
  const std::string& name = measurements_[index].name;
  look_at_gpu([&] { disturbance_log_.before_repetition(); });
  Repetition taken;
  {
    const nvtx::Range range(name, nvtx::Range::Kind::measurement);
    const auto begin = Clock::now();
    taken.outcome = run_body(index);
    // After every body, so that a kernel that fails late is blamed on the one that launched it.
    if (const auto error = platform_.recover()) {
      if (taken.outcome.status != Status::failed) {
        taken.outcome = {.name = name, .status = Status::failed, .reason = *error};
      }
      result_log_.stop(fmt::format("{} killed the CUDA context ({})", name, *error));
    }
    taken.spent = Clock::now() - begin;
  }
  look_at_gpu([&] { taken.disturbances = disturbance_log_.after_repetition(); });
  return taken;
}

// Takes it again if what disturbed it has passed. A run spends about 10 s at most on that.
Session::Repetition Session::take_undisturbed(std::size_t index) {
  for (int tries = 1;; ++tries) {
    const std::size_t facts = config_.calibration->count();
    Repetition taken = take(index);
    if (tries > 1) spent_on_retakes_ += taken.spent;
    if (!taken.disturbances.neighbour && !taken.disturbances.paused) return taken;
    config_.calibration->forget_since(facts, typeid(Readings));
    // Beside a neighbour that stays, studying an operation again would only take time.
    if (!taken.disturbances.neighbour_remains)
      config_.calibration->forget_since(facts, typeid(Behaviour));
    if (taken.disturbances.neighbour_remains || tries == tries_at_a_sample ||
        spent_on_retakes_ > std::chrono::seconds(10) || config_.stop->requested()) {
      return taken;
    }
  }
}

std::optional<RowTime> Session::repeat(std::size_t index) {
  ++steps_done_;
  note_signal();
  if (contention_is_due()) check_contention();
  if (!result_log_.wants(index)) return std::nullopt;
  show_progress(fmt::format("[{}/{}] {}", steps_done_, steps_, measurements_[index].name));
  Repetition taken;
  try {
    taken = take_undisturbed(index);
  } catch (const Stopped&) {
    return std::nullopt;
  }
  // Before the log has it, so that the shutdown timer can't save a figure without its mark.
  disturbance_log_.keep(index, taken.disturbances, taken.outcome.status);
  if (!result_log_.add_repetition(index, taken.outcome, taken.spent)) return std::nullopt;
  return row_time(taken.outcome.readings, taken.spent);
}

Json Session::document(ResultLog::Snapshot& results) const {
  RunHeader header = header_;
  disturbance_log_.report(results.outcomes, header);
  header.duration = Clock::now() - begin_;
  header.stopped_by = results.stopped_by;
  Json context = context_;
  Json& own = context["launchbench"] = describe_run(header);
  if (!rank_.is_null()) {
    own["rank"] = rank_;
    if (rank_.at("shares_gpu").is_null()) {
      own["rank"]["shares_gpu"] =
          header.contention.other_gpu_processes > 0 || header.contention.gpu_time_sliced;
    }
  }
  Json whole =
      make_document(std::move(context), results.outcomes, registered_families(), results.rows);
  if (options_.anonymize) anonymize(whole);
  return whole;
}

int Session::publish() {
  const std::scoped_lock lock(mutex_);
  if (status_) return *status_;
  show_progress("");
  if (!surveyed_) {
    if (output_ != nullptr) output_->discard();
    return exit_failed;
  }
  note_signal();
  signals_.handlers.put_off_exit(true);
  ResultLog::Snapshot results = result_log_.snapshot();
  const Json whole = document(results);
  bool failed = results.stopped_by ||
                std::ranges::count(results.outcomes, Status::failed, &Outcome::status) > 0;

  // The file comes first: standard output may be a pipe that nobody reads.
  std::vector<std::string> closing;
  if (output_ != nullptr) {
    try {
      const std::string text = serialise(whole);
      signals_.handlers.put_off_exit(!output_->is_direct());  // a pipe may never take it
      output_->commit(text);
      closing.push_back(
          fmt::format("wrote {}{}", output_->path().string(),
                      output_->replaces_a_file() ? ", replacing an earlier file" : ""));
    } catch (const std::exception& error) {
      output_->discard();
      closing.push_back(fmt::format("error: {}", error.what()));
      failed = true;
    }
  }
  signals_.handlers.put_off_exit(false);
  if (output_ != nullptr && output_->is_standard_output()) {
    write_all(STDERR_FILENO, console_report(whole));
  } else if (!write_all(STDOUT_FILENO,
                        options_.json_to_stdout ? serialise(whole) : console_report(whole))) {
    closing.push_back(fmt::format("error: can't write standard output: {}", std::strerror(errno)));
    failed = true;
  }
  for (const std::string warning : whole["context"]["launchbench"]["warnings"]) {
    say("warning: " + warning);
  }
  if (results.stopped_by) say("incomplete: " + *results.stopped_by);
  for (const std::string& line : closing) say(line);
  status_ = failed ? exit_failed : exit_done;
  return *status_;
}

}  // namespace launchbench
