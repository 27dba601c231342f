// Writes one GPU's findings as an entry of `watched`.
#pragma once

#include "results/json.hpp"
#include "watch/account/costs.hpp"
#include "watch/analysis.hpp"
#include "watch/findings.hpp"

namespace launchbench::watch {

struct Counts {
  std::int64_t launches = 0;
  std::int64_t waits = 0;  // those that the recorder saw
  std::int64_t allocations = 0;
};

struct Run {
  const Program& program;
  std::uint8_t gpu;
  Ns watched;
  const Costs& costs;
  Counts counts;
  std::int64_t samples;
  std::uint64_t lost_calls;
  bool is_final;
};

Json make_entry(const Run& run, const Findings& findings, Sites& sites);

}  // namespace launchbench::watch
