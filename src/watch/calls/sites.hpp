// A site is a stack with what was done there: one driver call of one kernel, or a pause. Everything
// that is kept of a run is kept for each site, so their limit is the limit of memory.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "recording/stacks.hpp"
#include "watch/calls/idioms.hpp"
#include "watch/causes.hpp"

namespace launchbench::watch {

using SiteId = std::uint32_t;

struct Site {
  Record first;  // for its stack, kind, call and flags, and a launch's or a range's subject
  Idioms idioms{};
  bool is_a_wait = false;
  bool is_collective = false;
  bool is_python = false;
  bool lacks_own_stack = false;  // a pause that has the stack of the call after it
  bool shows_dispatch = false;   // by what was read of its own
  std::uint32_t place = 0;       // a wait's: see Sites::number_places
};

// The user's line, and the library's beneath it if there is one.
struct Place {
  const Location* own;
  const Location* origin;
  auto operator<=>(const Place&) const = default;
};

class Sites {
 public:
  // Any further ones of a kind share one site, which has no stack.
  static constexpr std::size_t most_calls = 40'000;
  // Any further ones share a site for each of the user's lines.
  static constexpr std::size_t most_pauses = 10'000;

  explicit Sites(Log log) : log_(log), stacks_(log) {}

  SiteId of_call(const Record& record);
  // For a sample with no whole stack, or for a pause with no sample, it takes that of the next
  // call.
  SiteId of_pause(Record sample, recorder::Id next_stack);
  void name_kernel(const Record& name);

  const Site& operator[](SiteId id) const { return sites_[id]; }
  [[nodiscard]] std::size_t size() const { return sites_.size(); }
  [[nodiscard]] bool is_full() const { return calls_ >= most_calls; }

  // Whether a pause there is a framework on its way to a launch, and not other work.
  bool is_dispatch(SiteId pause);
  // Naming native frames is slow, so it is left until they are needed, and done for many at once.
  void name_frames(std::span<const SiteId> ids);
  const Stack& stack_of(SiteId id) { return stacks_[sites_[id].first.stack]; }
  Place place_of(SiteId id);
  Place place_of_wait(SiteId id);
  // Gives waits of one kind at one place one number.
  void number_places(std::span<const SiteId> ids);
  [[nodiscard]] std::string kernel_name(std::uint64_t function) const;
  [[nodiscard]] const Log& log() const { return log_; }

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return (key.first * 0x9e37'79b9'7f4a'7c15U) ^ key.second;
    }
  };

  static Key key_of(const Record& record);
  SiteId add(const Record& record, Site site);
  SiteId of_pause_before(Record sample, recorder::Id next_stack);
  Site describe(const Record& record);
  [[nodiscard]] bool is_dispatch(const Stack& stack) const;
  [[nodiscard]] bool is_python(recorder::Id stack) const;
  void learn_launching_code(const Stack& stack);
  const Location& users_line(const Stack& stack);

  Log log_;
  Stacks stacks_;
  std::vector<Site> sites_;
  std::size_t calls_ = 0;
  std::unordered_map<Key, SiteId, Hash> ids_;
  std::map<std::tuple<const Location*, int, bool, bool>, SiteId> pauses_by_line_;
  std::map<std::pair<const Location*, int>, SiteId> pauses_by_origin_;
  std::unordered_map<std::uint64_t, recorder::Id> kernel_names_;
  std::map<std::pair<std::string_view, int>, Location> users_lines_;
  std::map<std::pair<Place, Kind>, std::uint32_t> place_numbers_;
  std::set<std::pair<std::string_view, std::string_view>> outermost_functions_;
  std::set<const Location*> launching_lines_;          // the innermost frames of launches
  std::set<const Location*> on_the_way_;               // all their frames
  std::set<std::string, std::less<>> launching_code_;  // their files and packages
};

}  // namespace launchbench::watch
