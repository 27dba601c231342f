// Counts launches, copies, waits and allocations by their stacks.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "recording/recording.hpp"
#include "recording/stacks.hpp"

namespace launchbench {

enum class Counted : std::uint8_t {
  launch,
  copy,
  wait,
  allocation,
  query,  // one that found the work finished at once
};

struct Tallied {
  Counted what;
  recorder::Id stack;
  recorder::Id thread;
  bool has_borrowed_stack;
  bool loads_code;
  std::string call;
  std::int64_t count;
};

// Whether the record is a wait of the program's. It may take a pass over a library's symbols.
inline bool counts_as_a_wait(const Record& record, Stacks& stacks) {
  return is_a_wait(record) && !stacks.is_an_allocators(record);
}

// Records with stacks, for as long as it lives.
class Tally {
 public:
  // Since the last time, in the order in which each first came. Throws NotRecorded.
  std::vector<Tallied> take();

  Stacks& stacks() { return stacks_; }
  [[nodiscard]] const Recording& recording() const { return recording_; }

 private:
  using Key = std::tuple<recorder::Id, recorder::Id, std::uint8_t, std::uint8_t, recorder::Id>;
  struct Group {
    Record first;
    std::int64_t count;
  };

  void add(const std::vector<Record>& records);

  std::map<Key, Group> groups_;
  Recording recording_{[this](const std::vector<Record>& records) { add(records); }};
  Stacks stacks_{recording_.log()};
  Wanted with_stacks_{recorder::Feature::stacks};
  Wanted calls_{recorder::Feature::calls};
};

}  // namespace launchbench
