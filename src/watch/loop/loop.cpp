#include "watch/loop/loop.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <utility>

namespace launchbench::watch {
namespace {

constexpr std::size_t stacks_in_a_step = 16;
constexpr std::int64_t work_in_a_step = 8;
constexpr Ns time_in_a_step = 500'000;
constexpr std::size_t few_turns = 10;  // as of a loop over epochs

double weight_of(const Repeat& repeat) {
  if (!repeat.launches) return 0.01;
  if (repeat.sets_up) return 0.1;
  return repeat.trains ? 3 : 1;
}

class Choice {
 public:
  Choice(std::span<const Call> calls, const Sites& sites)
      : calls_(calls), sites_(sites), repeats_(find_repeats(calls, sites)) {}

  [[nodiscard]] const Repeat* make() const {
    if (const Repeat* named = best([&](const Repeat& each) { return is_named_as_a_step(each); })) {
      return named;
    }
    const Repeat* loop = outermost();
    while (loop != nullptr) {
      const Repeat* inner = best([&](const Repeat& each) { return replaces(each, *loop); });
      if (inner == nullptr) break;
      loop = inner;
    }
    return loop;
  }

 private:
  // Of a loop's sites, a range is surest to come in each turn, and a pause the least sure.
  [[nodiscard]] double score(const Repeat& repeat) const {
    const Kind kind = sites_[repeat.landmark.site].first.kind;
    const double for_kind = repeat.landmark.after_a_pause ? 0.9 : 1;
    return static_cast<double>(repeat.time) * weight_of(repeat) *
           (kind == Kind::range ? 1.05 : for_kind);
  }

  template <class Condition>
  [[nodiscard]] const Repeat* best(Condition condition) const {
    const Repeat* found = nullptr;
    for (const Repeat& each : repeats_) {
      // Between equals, the site that comes first begins the turn.
      const double bar = found != nullptr ? 1.01 * score(*found) : 0;
      if (score(each) > bar && condition(each)) found = &each;
    }
    return found;
  }

  [[nodiscard]] bool is_named_as_a_step(const Repeat& repeat) const {
    static const std::regex name("^(train(ing)?[ _-]?)?(step|iter(ation)?|batch)[^a-z]*$",
                                 std::regex::icase);
    const Record& record = sites_[repeat.landmark.site].first;
    return record.kind == Kind::range &&
           std::regex_search(std::string(sites_.log().text(record.subject).substr(0, 64)), name);
  }

  [[nodiscard]] std::size_t stacks_in(const Repeat& repeat) const {
    std::set<recorder::Id> stacks;
    for (const Call& call : repeat.turns[repeat.turns.size() / 2].of(calls_)) {
      if (call.effect == Effect::work) stacks.insert(sites_[call.site].first.stack);
    }
    return stacks.size();
  }

  [[nodiscard]] const Repeat* outermost() const {
    // A server's bursts repeat too, but most of its time lies between them.
    const auto is_a_loop = [&](const Repeat& each) {
      return 10 * each.time >= (each.meets_the_host || each.trains ? 3 : 7) * each.extent;
    };
    const Repeat* loop = best(is_a_loop);
    while (loop != nullptr) {
      const Repeat* outer = best([&](const Repeat& each) {
        return is_inside(*loop, each) && is_a_loop(each) && 2 * score(each) >= score(*loop);
      });
      if (outer == nullptr) break;
      loop = outer;
    }
    return loop;
  }

  // The share of the outer loop's time that the inner takes.
  [[nodiscard]] static double share(const Repeat& inner, const Repeat& outer) {
    const auto first =
        std::ranges::lower_bound(inner.turns, outer.turns.front().begin, {}, &Turn::begin);
    const auto last =
        std::ranges::lower_bound(inner.turns, outer.turns.back().end, {}, &Turn::begin);
    return static_cast<double>(inner.time) * static_cast<double>(last - first) /
           static_cast<double>(inner.turns.size()) /
           static_cast<double>(std::max<Ns>(outer.time, 1));
  }

  [[nodiscard]] static bool is_inside(const Repeat& inner, const Repeat& outer) {
    return 3 * inner.work <= 2 * outer.work && share(inner, outer) > 0;
  }

  [[nodiscard]] bool replaces(const Repeat& inner, const Repeat& outer) const {
    if (!is_inside(inner, outer)) return false;
    if (inner.trains) return share(inner, outer) >= 0.25;
    if (outer.trains || inner.launches != outer.launches ||
        sites_[inner.landmark.site].idioms.is_in_a_model)
      return false;
    const bool is_large = inner.work >= work_in_a_step || inner.usual_time >= time_in_a_step;
    if (share(inner, outer) < (is_large ? 0.5 : 0.8)) return false;
    // Many long turns that each begin with the host's own work are steps, whatever lies between.
    const bool follows_host_work = inner.landmark.after_a_pause &&
                                   inner.usual_time >= time_in_a_step &&
                                   std::cmp_greater_equal(outer.work / inner.work, few_turns);
    return inner.meets_the_host || follows_host_work ||
           stacks_in(inner) >= (outer.turns.size() < few_turns ? 2 : stacks_in_a_step);
  }

  std::span<const Call> calls_;
  const Sites& sites_;
  std::vector<Repeat> repeats_;
};

}  // namespace

std::optional<Loop> Loop::find(std::span<const Call> calls, const Sites& sites) {
  const Choice choice(calls, sites);
  const Repeat* chosen = choice.make();
  return chosen != nullptr ? std::optional(Loop(*chosen, calls, sites)) : std::nullopt;
}

Loop::Loop(Repeat repeat, std::span<const Call> calls, const Sites& sites)
    : repeat_(std::move(repeat)) {
  const std::vector<Turn> turns = std::exchange(repeat_.turns, {});
  std::unordered_map<recorder::Id, std::pair<std::size_t, const Turn*>> seen;
  for (const Turn& turn : turns) {
    for (const Call& call : turn.of(calls)) {
      if (!is_launch(call.kind)) continue;
      const recorder::Id stack = sites[call.site].first.stack;
      auto& [count, last] = seen[stack];
      if (std::exchange(last, &turn) == &turn) continue;
      ++count;
      if (count > 1 && 5 * count > turns.size()) usual_stacks_.insert(stack);
    }
  }
}

bool Loop::is_a_step(std::span<const Call> turn, const Sites& sites, bool has_warmed_up) const {
  std::int64_t work = 0;
  std::int64_t unusual = 0;
  for (const Call& call : turn) {
    if (!repeat_.sets_up && sets_up(call, sites)) return false;
    if (!has_warmed_up && !repeat_.allocates && call.kind == Kind::allocate) return false;
    if (!is_launch(call.kind)) continue;
    ++work;
    if (!usual_stacks_.contains(sites[call.site].first.stack)) ++unusual;
  }
  if (!has_warmed_up && is_far_too_slow(turn.back().end - turn.front().begin)) return false;
  const bool may_vary = turn.front().kind == Kind::range;
  // A few launches, as for a log now and then, are part of the loop. An evaluation has many.
  return (may_vary || work <= 3 * repeat_.work) &&
         unusual <= std::max<std::int64_t>(repeat_.work / 4, 4);
}

std::vector<Turn> Loop::steps(std::span<const Call> calls, const Sites& sites,
                              bool has_warmed_up) const {
  const bool may_vary = sites[repeat_.landmark.site].first.kind == Kind::range;
  const std::int64_t least_work = may_vary ? 1 : (repeat_.work / 2) + 1;
  std::vector<Turn> steps;
  std::optional<std::size_t> begin;
  std::int64_t work = 0;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Call& call = calls[i];
    if (repeat_.landmark.is_at(call) && (!begin || work >= least_work)) {
      const Turn turn{begin.value_or(i), i};
      if (begin && is_a_step(turn.of(calls), sites, has_warmed_up || !steps.empty()))
        steps.push_back(turn);
      begin = i;
      work = 0;
    }
    if (call.effect == Effect::work && call.holds_host) ++work;
  }
  return steps;
}

bool Loop::is_like(const Loop& other) const {
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      usual_stacks_, [&](recorder::Id stack) { return other.usual_stacks_.contains(stack); }));
  const auto [least, most] = std::minmax(repeat_.work, other.repeat_.work);
  return 4 * most <= 5 * least &&
         5 * shared >= 4 * std::max(usual_stacks_.size(), other.usual_stacks_.size());
}

double Loop::weight() const { return weight_of(repeat_); }

}  // namespace launchbench::watch
