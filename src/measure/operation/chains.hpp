// Follows the order of some calls' work, through streams and events, to count what a graph would
// shorten. A chain is work in which each operation waits for the one before it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "recorder/format.hpp"

namespace launchbench {

struct Gaps {
  void add(const Gaps& other, double weight) {
    in_a_chain += weight * other.in_a_chain;
    others += weight * other.others;
    handovers += weight * other.handovers;
  }

  double in_a_chain = 0;  // the most: one before each kernel and copy
  double others = 0;      // before the rest of those, memsets, and events between streams
  double handovers = 0;   // the most in a chain: to another stream, or to a copy engine and back
};

class Chains {
 public:
  // For each record in turn.
  void add(const recorder::Record& record) {
    if (record.has(recorder::flag::captured)) return;
    if (record.stream != 0) add_to_its_stream(record);
    if (record.has(recorder::flag::waits)) awaited_ = longest_;
  }

  [[nodiscard]] Gaps gaps() const {
    return {longest_.gaps, all_gaps_ - longest_.gaps, longest_.handovers};
  }

 private:
  struct Chain {
    void follow(const Chain& other, double handover = 0) {
      *this = {std::max(gaps, other.gaps), std::max(handovers, other.handovers + handover)};
    }

    double gaps = 0;
    double handovers = 0;
  };

  struct Event {
    std::uint64_t stream;
    Chain chain;
  };

  void add_to_its_stream(const recorder::Record& record) {
    namespace flag = recorder::flag;
    using recorder::Kind;
    const bool is_legacy = record.is_in_the_legacy_stream();
    const bool is_blocking = record.has(flag::blocking_stream) && !is_legacy;
    Chain& own = is_legacy ? legacy_ : streams_[record.stream];
    own.follow(awaited_);
    const Chain& ordered = is_legacy ? blocking_ : legacy_;
    if ((is_legacy || is_blocking) && ordered.gaps > 0) own.follow(ordered, 1);

    if (record.kind == Kind::kernel || record.kind == Kind::copy) ++own.gaps;
    if (is_work(record.kind) && record.kind != Kind::graph) ++all_gaps_;
    if (record.has(flag::host_memory) && !record.has(flag::waits)) ++own.handovers;
    if (record.kind == Kind::record_event) events_[record.subject] = {record.stream, own};
    if (record.kind == Kind::await_event) {
      const auto event = events_.find(record.subject);
      if (event != events_.end() && event->second.stream != record.stream) {
        own.follow(event->second.chain, 1);
        all_gaps_ += 2;  // the record's and the wait's
      }
    }
    if (is_blocking) blocking_.follow(own);
    longest_.follow(own);
  }

  // Each is the longest chain that ends there.
  std::map<std::uint64_t, Chain> streams_;
  std::map<std::uint64_t, Event> events_;
  Chain legacy_;
  Chain blocking_;
  Chain awaited_;  // by the host, so that all later work follows it
  Chain longest_;
  double all_gaps_ = 0;
};

}  // namespace launchbench
