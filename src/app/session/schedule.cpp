#include "app/session/schedule.hpp"

#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <sstream>

#include "core/statistics.hpp"

namespace launchbench {
namespace {

// Google Benchmark's four: mean, median, stddev and cv.
double aggregate(const std::string& name, const std::vector<double>& values) {
  if (name == "median") return median(values);
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  if (name == "mean") return mean;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double deviation = std::sqrt(squares / (count - 1));
  return name == "cv" ? deviation / mean : deviation;
}

// Its own reporters write NaN, and names with suffixes such as /manual_time.
class RowCollector final : public benchmark::BenchmarkReporter {
 public:
  RowCollector(const std::vector<Measurement>& measurements, bool aggregates_only,
               ResultLog& result_log)
      : aggregates_only_(aggregates_only), result_log_(result_log) {
    for (const Measurement& each : measurements) indices_.try_emplace(each.name, indices_.size());
  }

  bool ReportContext(const Context& /*context*/) override { return true; }

  // The library goes on calling a measurement that has ended, and counts those calls as
  // repetitions that took no time. So they are dropped, and the aggregates are worked out again.
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const std::size_t index = indices_.at(run.run_name.function_name);
      const auto taken = static_cast<std::int64_t>(result_log_.repetitions_of(index));
      auto& [reals, cpus] = times_[index];
      if (run.run_type == Run::RT_Aggregate) {
        if (taken < 2 || (taken < run.repetitions && result_log_.stopped())) continue;
        add(index, run, taken, aggregate(run.aggregate_name, reals),
            aggregate(run.aggregate_name, cpus));
      } else if (run.repetition_index < taken) {
        reals.push_back(run.GetAdjustedRealTime());
        cpus.push_back(run.GetAdjustedCPUTime());
        if (!aggregates_only_ || taken == 1) add(index, run, taken, reals.back(), cpus.back());
      }
    }
  }

 private:
  void add(std::size_t index, const Run& run, std::int64_t taken, double real, double cpu) {
    if (!std::isfinite(real) || !std::isfinite(cpu)) return;
    const bool is_aggregate = run.run_type == Run::RT_Aggregate;
    const std::string& name = run.run_name.function_name;
    Json row{{"name", is_aggregate ? name + "_" + run.aggregate_name : name},
             {"family_index", index},
             {"per_family_instance_index", 0},
             {"run_name", name},
             {"run_type", is_aggregate ? "aggregate" : "iteration"},
             {"repetitions", taken},
             {"threads", 1},
             {"iterations", is_aggregate ? taken : run.iterations},
             {"real_time", real},
             {"cpu_time", cpu},
             {"time_unit", benchmark::GetTimeUnitString(run.time_unit)},
             {"label", run.report_label}};
    if (is_aggregate) {
      row["aggregate_name"] = run.aggregate_name;
      row["aggregate_unit"] = run.aggregate_unit == benchmark::kPercentage ? "percentage" : "time";
    } else {
      row["repetition_index"] = run.repetition_index;
    }
    result_log_.add_row(index, std::move(row));
  }

  std::map<std::string, std::size_t> indices_;
  std::map<std::size_t, std::array<std::vector<double>, 2>> times_;  // real, and CPU
  bool aggregates_only_;
  ResultLog& result_log_;
};

// Sets every flag that Google Benchmark might otherwise take from a BENCHMARK_* variable.
void configure(const Options& options, bool interleave) {
  static std::string program;  // the library keeps the pointer
  if (program.empty()) program = options.command.front();
  std::vector<std::string> flags{
      "--benchmark_out=",
      "--benchmark_out_format=json",
      "--benchmark_format=console",
      "--benchmark_list_tests=false",
      "--benchmark_dry_run=false",
      "--benchmark_min_warmup_time=0",
      "--benchmark_perf_counters=",
      "--benchmark_report_aggregates_only=false",
      "--benchmark_display_aggregates_only=false",
      "--benchmark_time_unit=" + options.time_unit,
      std::string("--benchmark_enable_random_interleaving=") + (interleave ? "true" : "false")};
  std::vector<char*> argv{program.data()};
  for (std::string& flag : flags) argv.push_back(flag.data());
  int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);
  benchmark::Initialize(&argc, argv.data());
}

void add_benchmark(const std::string& name, int repetitions,
                   std::function<std::optional<RowTime>()> repeat) {
  const auto body = [repeat = std::move(repeat)](benchmark::State& state) {
    while (state.KeepRunning()) {
      // Never SkipWithError: it crashes when only some repetitions call it.
      const RowTime row = repeat().value_or(RowTime{});
      state.SetIterationTime(std::chrono::duration<double>(row.time).count());
      state.SetLabel(row.label);
    }
  };

  auto* added = benchmark::RegisterBenchmark(name.c_str(), body);
  added->Iterations(1)->Repetitions(repetitions)->UseManualTime();
}

}  // namespace

void run_schedule(const std::vector<Measurement>& measurements, const Options& options,
                  const Repeater& repeater, ResultLog& result_log) {
  RowCollector collector(measurements, options.aggregates_only, result_log);
  for (const bool timings : {true, false}) {
    configure(options, timings && options.interleave);
    benchmark::ClearRegisteredBenchmarks();
    bool any = false;
    for (std::size_t index = 0; index < measurements.size(); ++index) {
      if (measurements[index].is_timing != timings) continue;
      any = true;
      add_benchmark(measurements[index].name, timings ? options.settings.repetitions : 1,
                    [&repeater, index] { return repeater(index); });
    }
    if (any) benchmark::RunSpecifiedBenchmarks(&collector, ".");
  }
  benchmark::ClearRegisteredBenchmarks();
}

Json benchmark_context(const Options& options) {
  configure(options, false);
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  reporter.ReportContext({});
  reporter.Finalize();
  // It copies the odd bytes of a path into its JSON, which then doesn't parse.
  std::string printable = text.str();
  for (char& letter : printable) {
    if (letter != '\n' && (letter < ' ' || letter > '~')) letter = '?';
  }
  Json context = Json::parse(printable).at("context");
  context["executable"] = options.command.front();
  for (const auto& [key, value] : options.context) context[key] = value;
  return context;
}

}  // namespace launchbench
