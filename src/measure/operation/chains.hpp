// Counts the kernels, copies and memsets that must run one after another, through streams and
// events.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "recorder/format.hpp"

namespace launchbench {

class Chains {
 public:
  // For each record in turn.
  void add(const recorder::Record& record) {
    using recorder::Kind;
    if (record.has(recorder::flag::captured)) return;
    if (record.stream != 0) {
      const bool is_blocking = record.has(recorder::flag::blocking_stream);
      const bool is_legacy = record.is_in_the_legacy_stream();
      int& own = is_legacy ? legacy_ : streams_[record.stream];
      own = std::max({own, awaited_, is_legacy ? blocking_ : 0, is_blocking ? legacy_ : 0});
      if (is_work(record.kind) && record.kind != Kind::graph) ++own;
      if (record.kind == Kind::await_event) own = std::max(own, events_[record.subject]);
      if (record.kind == Kind::record_event) events_[record.subject] = own;
      if (is_blocking) blocking_ = std::max(blocking_, own);
      longest_ = std::max(longest_, own);
    }
    if (record.has(recorder::flag::waits)) awaited_ = longest_;
  }

  [[nodiscard]] int longest() const { return longest_; }

 private:
  // Each is the longest chain that ends there.
  std::map<std::uint64_t, int> streams_;
  std::map<std::uint64_t, int> events_;
  int legacy_ = 0;
  int blocking_ = 0;
  int awaited_ = 0;  // by the host, so that all later work follows it
  int longest_ = 0;
};

}  // namespace launchbench
