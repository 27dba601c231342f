// The result file of a watched run. Making it takes no CUDA context.
#pragma once

#include <vector>

#include "recorder/format.hpp"
#include "results/document.hpp"
#include "results/survey.hpp"

namespace launchbench::watch {

// One of the file's `watched`, with what the file's header needs to know of its process.
struct Entry {
  Json json;
  Gpu gpu;
  int driver_api = 0;
  bool is_asynchronous = true;
  double cpu_share = 1;
  bool has_ended = false;
};

Entry make_entry(Json json, const recorder::Shared& shared, double cpu_share);

// All but the command, the duration and what stopped the run.
RunHeader header_for(const Entry& entry);

// An ordinary document with these entries and their rows added, if there are any.
Json document_with(std::vector<Json> entries, Json context, std::vector<Outcome> outcomes,
                   std::vector<MeasurementFamily> families, bool is_anonymous);

}  // namespace launchbench::watch
