// Turns the records of all threads into one line of calls and pauses, as one GPU sees them.
#pragma once

#include <span>
#include <vector>

#include "watch/calls/durations.hpp"
#include "watch/calls/markers.hpp"
#include "watch/calls/pauses.hpp"

namespace launchbench::watch {

// A record that has not been analysed yet.
struct Pending {
  // A sample goes after the launch that it timed.
  [[nodiscard]] Ns time() const {
    if (record.kind == Kind::sample) return static_cast<Ns>(record.stream);
    return record.kind == Kind::pause ? record.end : record.begin;
  }

  Record record;
  SiteId site = 0;
  bool is_learnt = false;  // of a sample
};

// Where the analysis goes on.
struct Cut {
  Ns records;  // earlier ones have been analysed
  Ns host;     // the end of the last call among those
};

class Timeline {
 public:
  Timeline(Sites& sites, std::uint8_t gpu) : sites_(&sites), gpu_(gpu) {}

  // From records in order of time. With no cut, it begins at the GPU's first work.
  void build(std::span<Pending> records, std::optional<Cut> cut, std::vector<Call>& calls);

  Durations& durations() { return durations_; }
  [[nodiscard]] const Durations& durations() const { return durations_; }

 private:
  void learn_durations(std::span<Pending> records);
  Call describe(const Pending& pending);
  void place_waits(std::span<Call> calls);

  Sites* sites_;
  std::uint8_t gpu_;
  Durations durations_;
  Markers markers_;
  Pauses pauses_;
};

}  // namespace launchbench::watch
