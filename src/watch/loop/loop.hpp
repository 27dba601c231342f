// The program's loop, whose turns are its steps.
#pragma once

#include <optional>
#include <unordered_set>

#include "watch/loop/repeats.hpp"

namespace launchbench::watch {

class Loop {
 public:
  // Of nested loops, it is the innermost whose turn looks like a step and which takes most of the
  // time, or else the outermost. Ranges with a name such as "step" come first.
  static std::optional<Loop> find(std::span<const Call> calls, const Sites& sites);

  // Its turns among these calls, without those that warm up, compile or evaluate.
  [[nodiscard]] std::vector<Turn> steps(std::span<const Call> calls, const Sites& sites,
                                        bool has_warmed_up) const;
  // Whether the other is this loop, found again by another of its sites.
  [[nodiscard]] bool is_like(const Loop& other) const;
  // What a loop's time counts for, when one must be chosen: training before evaluation, and either
  // before a loop that tunes or only copies.
  [[nodiscard]] double weight() const;
  [[nodiscard]] bool is_far_too_slow(Ns turn) const { return turn > 20 * repeat_.usual_time; }
  [[nodiscard]] std::int64_t work_in_a_turn() const { return repeat_.work; }

 private:
  Loop(Repeat repeat, std::span<const Call> calls, const Sites& sites);
  [[nodiscard]] bool is_a_step(std::span<const Call> turn, const Sites& sites,
                               bool has_warmed_up) const;

  Repeat repeat_;
  std::unordered_set<recorder::Id> usual_stacks_;  // of its launches
};

}  // namespace launchbench::watch
