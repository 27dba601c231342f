// All that has been found about one GPU. Its size does not grow with time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "watch/account/attribution.hpp"
#include "watch/calls/timeline.hpp"
#include "watch/loop/loop.hpp"
#include "watch/queue/observed.hpp"
#include "watch/queue/replays.hpp"

namespace launchbench::watch {

struct LoopFindings {
  Loop loop;
  Steps steps{};
  Totals totals{};

  // A program may warm up, and then stop for long, as to load its data. So the steps after the last
  // stop are also kept apart, until the end shows which it was.
  Steps steps_since_a_stop{};
  Totals until_a_stop{};  // which `totals` lacks
};

class Findings {
 public:
  static constexpr std::size_t most_loops = 4;

  explicit Findings(int queue_limit) : observed_(queue_limit), replays_(queue_limit) {}

  // Analyses the calls up to the last step that ends between these times, or else up to the
  // second. The rest are only looked at, for what they say about the earlier ones.
  void add(std::span<Call> calls, Ns earliest_cut, Ns latest_cut, const Sites& sites,
           GraphGaps gaps);

  // When there are no more calls, and before the three below.
  void finish();

  [[nodiscard]] std::optional<Cut> cut() const { return cut_; }
  // The loop that the program spent most of its time in, if it has one.
  [[nodiscard]] const LoopFindings* main_loop() const;
  [[nodiscard]] Totals whole_run() const;
  // Null until the GPU has had work.
  [[nodiscard]] const Attribution* attribution() const {
    return attribution_ ? &*attribution_ : nullptr;
  }

 private:
  struct Step {
    Turn turn;
    std::size_t loop;
  };

  std::vector<Step> find_steps(std::span<const Call> calls, const Sites& sites);
  std::vector<Step> steps_of_known_loops(std::span<const Call> calls, const Sites& sites);
  // It was part of the start-up if nine tenths of the steps have come since.
  void settle_the_last_stop(LoopFindings& found);
  void finish(LoopFindings& found);
  void look_for_a_loop(std::span<const Call> calls, const Sites& sites);
  void attribute(std::span<const Call> calls, std::span<const Step> steps, const Sites& sites,
                 GraphGaps gaps);

  Observed observed_;
  Replays replays_;
  std::optional<Attribution> attribution_;
  std::vector<LoopFindings> loops_;
  Totals outside_;
  std::optional<Cut> cut_;
  Ns last_launch_ = 0;
  std::uint64_t chunks_known_ = 0;  // since a loop was last found
};

}  // namespace launchbench::watch
