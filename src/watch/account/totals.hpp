// What is kept of one part of a run: a loop's steps, or what lies outside all loops.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "watch/calls/call.hpp"
#include "watch/queue/replays.hpp"

namespace launchbench::watch {

struct SiteTotals {
  SiteTotals& operator+=(const SiteTotals& other);

  std::int64_t calls = 0;
  std::int64_t launches = 0;
  std::int64_t waits = 0;
  std::int64_t allocations = 0;
  std::int64_t pauses = 0;
  Ns host = 0;
  Ns device = 0;
  Ns idle = 0;
  Ns paused = 0;     // the part of `host` in pauses that are neither dispatch nor waits
  Ns loading = 0;    // the part of that in a loader
  double error = 0;  // of `device`
};

struct WaitTotals {
  SiteId site = 0;
  std::int64_t count = 0;
  Ns blocked = 0;
};

// Counts times in classes that are 3% wide.
class Histogram {
 public:
  void add(Ns time);
  Histogram& operator+=(const Histogram& other);
  [[nodiscard]] std::optional<Ns> median() const;

 private:
  std::vector<std::int64_t> counts_;
};

struct Totals {
  Totals& operator+=(const Totals& other);

  Account account;
  Savings savings;
  std::vector<SiteTotals> sites;
  std::map<std::uint32_t, WaitTotals> waits;  // by place
  Histogram leads;
  int deepest = 0;
  std::int64_t work = 0;  // operations
  std::int64_t untimed = 0;
  Ns estimated = 0;  // all the operations' time, by their samples
  Ns confirmed = 0;  // the same, less what the waits leave no room for
  std::int64_t blocked_launches = 0;
  std::int64_t emptying_waits = 0;  // after which the GPU had nothing left
  Ns receiving = 0;                 // the host slept until a loader, or a client, delivered
};

}  // namespace launchbench::watch
