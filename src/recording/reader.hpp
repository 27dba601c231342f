// Reads what a recorder has written, in this process or in another.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/format.hpp"

namespace launchbench {

using recorder::Kind;
using recorder::Record;

// The memory may be a crashed program's, so nothing in it is trusted to be in range.
class Log {
 public:
  explicit Log(const recorder::Shared& shared) : shared_(&shared) {}

  [[nodiscard]] const recorder::Shared& shared() const { return *shared_; }
  [[nodiscard]] std::string_view text(std::uint64_t id) const;
  [[nodiscard]] std::vector<recorder::Frame> frames(recorder::Id stack) const;
  [[nodiscard]] recorder::ThreadInfo thread(recorder::Id id) const;
  // The driver's function, or what else the record stands for.
  [[nodiscard]] std::string call_of(const Record& record) const;

 private:
  const recorder::Shared* shared_;
};

class Reader {
 public:
  enum class From : std::uint8_t { the_beginning, now };
  Reader(const recorder::Shared& shared, From from);

  // Appends what has been written since the last time: thread by thread, each in its own order.
  void drain(std::vector<Record>& records);
  // Records that were overwritten before they were read, or had nowhere to go.
  [[nodiscard]] std::uint64_t lost() const;

 private:
  const recorder::Shared& shared_;
  std::vector<std::uint64_t> read_;
  std::uint64_t overwritten_ = 0;
  std::uint64_t earlier_without_a_ring_ = 0;
};

// A copy and the synchronisation that directly follows it are one wait.
inline bool is_a_wait(const Record& record) {
  return record.kind < Kind::sample && record.has(recorder::flag::waits) &&
         !record.has(recorder::flag::ends_a_wait);
}

// Work that was captured into a graph does not run.
inline bool runs_work(const Record& record) {
  return is_work(record.kind) && !record.has(recorder::flag::captured);
}

inline bool allocates(const Record& record) {
  return record.kind == Kind::allocate && !record.has(recorder::flag::captured);
}

void sort_by_end(std::span<Record> records);

}  // namespace launchbench
