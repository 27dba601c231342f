#include "watch/output/entry.hpp"

#include <cmath>

#include "watch/output/places.hpp"
#include "watch/output/remedies.hpp"
#include "watch/output/wording.hpp"

namespace launchbench::watch {
namespace {

double quotient(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? std::round(1e4 * static_cast<double>(part) / static_cast<double>(whole)) / 1e4
                   : 0;
}

// Half of a 95% interval for the GPU's time in all.
Ns margin_of(const Totals& totals) {
  constexpr double systematic =
      0.02;  // A kernel behind a gate does not run quite as it does in the loop.
  double variance = 0;
  for (const SiteTotals& site : totals.sites) variance += site.error * site.error;
  return std::llround((1.96 * std::sqrt(variance)) +
                      (systematic * static_cast<double>(totals.account.work())));
}

Json figures_of(const Steps& steps, const Diagnosis& diagnosis) {
  const StepBlock& all = steps.all();
  const Account& account = diagnosis.account();
  const Ns margin = margin_of(diagnosis.totals());
  const Ns most = account.work() + margin + account[Cause::unknown];
  const auto if_timed = [&](Ns time) {
    return diagnosis.is_untimed() ? Json() : Json(time / all.steps);
  };
  const auto range = [&](std::int64_t StepBlock::* count) {
    return Json::array({steps.least().*count, steps.most().*count});
  };
  Json blocks = Json::array();
  for (const StepBlock& block : steps.blocks()) {
    blocks.push_back(
        {{"steps", block.steps}, {"time_ns", block.time}, {"device_ns", block.device}});
  }
  return {{"steps", all.steps},
          {"pace_ns", all.time / all.steps},
          {"device_ns", if_timed(account.work())},
          {"device_low_ns", if_timed(std::max<Ns>(account.work() - margin, 0))},
          {"device_high_ns", if_timed(std::min(most, all.time))},
          {"step_launches", quotient(all.launches, all.steps)},
          {"step_waits", quotient(all.waits, all.steps)},
          {"step_allocations", quotient(all.allocations, all.steps)},
          {"step_ranges",
           {{"launches", range(&StepBlock::launches)},
            {"waits", range(&StepBlock::waits)},
            {"allocations", range(&StepBlock::allocations)}}},
          {"step_blocks", std::move(blocks)}};
}

Json figures_without_a_loop() {
  Json figures;
  for (const char* key :
       {"steps", "pace_ns", "device_ns", "device_low_ns", "device_high_ns", "step_launches",
        "step_waits", "step_allocations", "step_ranges", "step_blocks"}) {
    figures[key] = nullptr;
  }
  return figures;
}

Json over_time_of(const Attribution& attribution, Ns start) {
  const History& history = attribution.history();
  Json bins = Json::array();
  Ns begin = history.begin();
  for (const History::Bin& bin : history.bins()) {
    const Ns end = std::min(begin + history.width(), attribution.now());
    bins.push_back({{"begin_ns", begin - start},
                    {"end_ns", end - start},
                    {"pace_ns", bin.steps > 0 ? Json(std::llround(
                                                    static_cast<double>(bin.in_steps) / bin.steps))
                                              : Json()},
                    {"busy_share", quotient(bin.busy, end - begin)},
                    {"queue_depth", bin.deepest}});
    begin = end;
  }
  return bins;
}

// JAX's waits are not among the recorder's counts.
std::int64_t waits_in_pauses(const Totals& totals, const Sites& sites) {
  std::int64_t count = 0;
  for (SiteId id = 0; id < totals.sites.size(); ++id) {
    if (sites[id].first.kind == Kind::pause) count += totals.sites[id].waits;
  }
  return count;
}

Json heading_of(const Run& run, const recorder::Shared& shared) {
  const recorder::GpuInfo& gpu = shared.gpus.at(run.gpu);
  return {{"row", ""},
          {"program", run.program.name},
          {"pid", run.program.pid},
          {"rank", shared.rank >= 0 ? Json(shared.rank) : Json()},
          {"gpu", run.gpu},
          {"gpu_name", std::string(gpu.name.begin(), std::ranges::find(gpu.name, '\0'))},
          {"complete", run.is_final},
          {"watched_ns", run.watched},

          {"launches", run.counts.launches},
          {"waits", run.counts.waits},
          {"allocations", run.counts.allocations},
          {"lost_calls", run.lost_calls},
          {"samples", run.samples}};
}

}  // namespace

Json make_entry(const Run& run, const Findings& findings, Sites& sites) {
  const LoopFindings* loop = findings.main_loop();
  const Totals whole = findings.whole_run();
  const Totals& totals = loop != nullptr ? loop->totals : whole;
  const Diagnosis diagnosis(totals, loop != nullptr ? &loop->steps : nullptr, run.samples > 0);
  const Account& account = diagnosis.account();
  const Attribution& attribution = *findings.attribution();
  const Ns begin = loop != nullptr ? loop->steps.begin() : attribution.history().begin();

  Json entry = heading_of(run, sites.log().shared());
  entry["waits"] = run.counts.waits + waits_in_pauses(whole, sites);
  entry.update(loop != nullptr ? figures_of(loop->steps, diagnosis) : figures_without_a_loop());
  entry.update({{"startup_ns", begin - run.program.start},
                {"left_out_ns", attribution.now() - begin - account.total()},
                {"cost", std::round(1e4 * run.costs.share(begin, attribution.now())) / 1e4},
                {"span_ns", account.total()},
                {"account", Json::object()},
                {"limit", to_string(diagnosis.limit())},
                {"busy_share", quotient(account.work(), account.total())},
                {"queue_depth_max", totals.deepest},
                {"lead_ns", totals.leads.median().value_or(0)},
                {"blocked_launches", totals.blocked_launches}});
  for (const Cause cause : all_causes) entry["account"][to_string(cause)] = account[cause];
  entry["wait_sites"] = wait_sites_of(diagnosis, sites);
  entry["graph_blockers"] = graph_blockers_of(totals, sites);
  entry["pauses"] = pauses_of(totals, sites);
  add_remedies(diagnosis, sites, entry);
  entry["sentences"] = sentences_of(entry, diagnosis);
  entry["notes"] = notes_of(entry, diagnosis, sites);
  entry["lines"] = lines_of(totals, sites);
  entry["functions"] = functions_of(totals, sites);
  entry["over_time"] = over_time_of(attribution, run.program.start);
  add_stacks(totals, sites, entry);
  return entry;
}

}  // namespace launchbench::watch
