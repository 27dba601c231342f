#include "watch/document.hpp"

#include <cstring>

#include "device/calibration.hpp"
#include "device/nvml.hpp"
#include "results/machine.hpp"
#include "watch/analysis.hpp"

namespace launchbench::watch {

Entry make_entry(Json json, const recorder::Shared& shared, double cpu_share) {
  const int index = json.at("gpu");
  const recorder::GpuInfo& info = shared.gpus.at(static_cast<std::size_t>(index));
  Gpu gpu{.index = index,
          .name = {info.name.data(), strnlen(info.name.data(), info.name.size())},
          .major = info.major,
          .minor = info.minor,
          .uuid = format_uuid(info.uuid),
          .multiprocessors = info.multiprocessors,
          .memory_bytes = info.memory_bytes,
          .watchdog = info.has_watchdog != 0,
          .integrated = info.is_integrated != 0,
          .exclusive = info.compute_mode != 0,
          .numa_node = std::nullopt,
          .mps = info.uses_mps != 0};
  if (gpu.is_mig()) gpu.uuid.replace(0, 3, "MIG");
  return {.json = std::move(json),
          .gpu = std::move(gpu),
          .driver_api = shared.driver_version,
          .is_asynchronous = (shared.troubles & recorder::trouble::blocking_launches) == 0,
          .cpu_share = cpu_share};
}

RunHeader header_for(const Entry& entry) {
  // The same for all of a machine's GPUs, and slow to ask for.
  static const auto installed = [&] {
    const Nvml nvml(entry.gpu);
    return std::pair(nvml.driver(), nvml.confidential_computing());
  }();
  // A program may hold several runtimes, and the recorder sees none of them.
  Survey survey{.cuda = {{"driver", or_null(installed.first)},
                         {"driver_api", format_cuda_version(entry.driver_api)},
                         {"runtime", "unknown"},
                         {"module_loading", "unknown"},
                         {"confidential_computing", or_null(installed.second)},
                         {"environment", launch_environment()}},
                .calibration = {{"asynchronous", entry.is_asynchronous},
                                {"clock_read_ns", time_clock_read().count()},
                                {"timer_step_ns", nullptr},
                                {"offset_uncertainty_ns", nullptr},
                                {"event_pair_ns", nullptr}},
                .profiler = attached_profiler(),
                .unmeasurable = std::nullopt};
  return {.gpu = entry.gpu,
          .survey = std::move(survey),
          .contention = {.cpu_share = entry.cpu_share},
          .command = {}};
}

Json document_with(std::vector<Json> entries, Json context, std::vector<Outcome> outcomes,
                   std::vector<MeasurementFamily> families, bool is_anonymous) {
  for (Json& entry : entries) {
    if (is_anonymous) watch::anonymize(entry);
  }
  number_rows(entries);
  for (Outcome& row : rows(entries)) outcomes.push_back(std::move(row));
  families.push_back({"watch", "Watched programs",
                      "One step of each program's loop, or all of its run if it has no loop.", 5});
  Json document = make_document(std::move(context), outcomes, families);
  if (is_anonymous) launchbench::anonymize(document);
  if (!entries.empty()) document["watched"] = std::move(entries);
  return document;
}

}  // namespace launchbench::watch
