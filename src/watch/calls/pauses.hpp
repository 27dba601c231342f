// Says what the host did between two calls, from the samples that were taken of such pauses.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "watch/calls/call.hpp"

namespace launchbench::watch {

struct Gap {
  Ns begin;
  Ns end;
  SiteId next;
  std::span<const Record* const> samples;
  bool has_a_gate;  // whose launches are not recorded, and may have blocked at a full queue
};

class Pauses {
 public:
  // The recorder does not look into a shorter gap.
  static constexpr Ns shortest = 50'000;

  // Most short pauses have no sample. They are taken to be like the last short one before the same
  // call, so this sees a chunk's gaps before `fill` does.
  void preview(Sites& sites, const Gap& gap);
  // Appends the pauses in the gap. `usual` is the usual time between two launches.
  void fill(Sites& sites, const Gap& gap, Ns usual, std::vector<Call>& calls);

 private:
  struct Seen {
    SiteId site;
    Ns length;  // the least
  };

  std::unordered_map<SiteId, Seen> before_;
};

}  // namespace launchbench::watch
