#include "watch/loop/repeats.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace launchbench::watch {
namespace {

constexpr std::size_t least_turns = 3;

// Of all the calls before one.
struct RunningSums {
  Ns time = 0;
  std::int32_t work = 0;
  std::int32_t launches = 0;
  std::int32_t meetings = 0;
  std::int32_t backward = 0;
  std::int32_t forward = 0;
  std::int32_t set_up = 0;
  std::int32_t allocations = 0;
};

std::vector<RunningSums> running_sums(std::span<const Call> calls, const Sites& sites) {
  std::vector<RunningSums> sums(1);
  sums.reserve(calls.size() + 1);
  Ns queued = 0;  // The host may queue many turns in no time, so its time alone would not do.
  for (const Call& call : calls) {
    RunningSums next = sums.back();
    const auto count = [](std::int32_t& sum, bool condition) { sum += condition ? 1 : 0; };
    const bool is_work = call.effect == Effect::work;
    const Ns on_host = call.dispatch + call.end - call.begin;
    const Ns on_device = call.awaited == marker::none ? call.estimate : 0;
    next.time += std::max<Ns>(on_host - queued, 0) + on_device;
    queued = call.awaited == marker::none ? std::max<Ns>(queued - on_host, 0) + on_device : 0;
    count(next.work, is_work && call.holds_host);
    count(next.launches, is_work && is_launch(call.kind));
    count(next.meetings, (call.begins_a_wait && call.holds_host) || call.is_host_copy ||
                             call.kind == Kind::graph || call.kind == Kind::host_function);
    count(sites[call.site].idioms.is_backward ? next.backward : next.forward, is_launch(call.kind));
    count(next.set_up, sets_up(call, sites));
    count(next.allocations, call.kind == Kind::allocate);
    sums.push_back(next);
  }
  return sums;
}

template <class T>
T middle_of(std::vector<T> values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

class Turns {
 public:
  Turns(std::span<const Call> calls, const Sites& sites)
      : calls_(calls), sums_(running_sums(calls, sites)) {}

  [[nodiscard]] std::optional<Repeat> repeat_at(Landmark landmark,
                                                std::span<const std::uint32_t> places) const {
    std::vector<Turn> turns;
    std::vector<std::int32_t> amounts;
    for (std::size_t i = 1; i < places.size(); ++i) {
      const Turn turn{places[i - 1], places[i]};
      if (in(turn, &RunningSums::work) == 0) continue;
      turns.push_back(turn);
      amounts.push_back(in(turn, &RunningSums::work));
    }
    if (turns.size() < least_turns) return std::nullopt;
    const std::int32_t usual = middle_of(amounts);
    const Call& first = calls_[places.front()];
    const std::vector<Turn> all = turns;
    std::erase_if(turns, [&](const Turn& turn) {
      const std::int32_t work = in(turn, &RunningSums::work);
      // A range is the program's own word. A pause may be the system's doing, so it must be exact.
      if (first.kind == Kind::range) return false;
      return landmark.after_a_pause ? work != usual : 3 * work < 2 * usual || 2 * work > 3 * usual;
    });
    if (turns.size() < least_turns || 3 * turns.size() < 2 * amounts.size()) return std::nullopt;
    return describe(landmark, turns, all, usual);
  }

 private:
  template <class T>
  [[nodiscard]] T in(const Turn& turn, T RunningSums::* sum) const {
    return sums_[turn.end].*sum - sums_[turn.begin].*sum;
  }

  [[nodiscard]] Repeat describe(Landmark landmark, const std::vector<Turn>& turns,
                                const std::vector<Turn>& all, std::int32_t work) const {
    const auto most_have = [&](std::int32_t RunningSums::* sum) {
      return 2 * std::ranges::count_if(turns, [&](const Turn& turn) { return in(turn, sum) > 0; }) >
             std::ssize(turns);
    };
    const bool always_sets_up = most_have(&RunningSums::set_up);
    const auto time_in = [&](const std::vector<Turn>& some) {
      Ns time = 0;
      for (const Turn& turn : some) {
        if (always_sets_up || in(turn, &RunningSums::set_up) == 0)
          time += in(turn, &RunningSums::time);
      }
      return time;
    };
    std::vector<Ns> times;
    times.reserve(turns.size());
    for (const Turn& turn : turns) times.push_back(in(turn, &RunningSums::time));
    return {.landmark = landmark,
            .turns = turns,
            .work = work,
            .usual_time = middle_of(times),
            .time = time_in(turns),
            .extent = time_in(all),
            .launches = most_have(&RunningSums::launches),
            .trains = most_have(&RunningSums::backward) && most_have(&RunningSums::forward),
            .meets_the_host = most_have(&RunningSums::meetings),
            .sets_up = always_sets_up,
            .allocates = most_have(&RunningSums::allocations)};
  }

  std::span<const Call> calls_;
  std::vector<RunningSums> sums_;
};

}  // namespace

bool sets_up(const Call& call, const Sites& sites) {
  const Site& site = sites[call.site];
  return site.idioms.sets_up || call.kind == Kind::load || call.kind == Kind::begin_capture ||
         (is_launch(call.kind) && call.called == site.first.begin);
}

std::vector<Repeat> find_repeats(std::span<const Call> calls, const Sites& sites) {
  std::vector<std::array<std::vector<std::uint32_t>, 2>> places(sites.size());
  for (std::uint32_t i = 0; i < calls.size(); ++i) {
    const Call& call = calls[i];
    if (call.kind == Kind::pause || sites[call.site].idioms.sets_up) continue;
    if (Landmark{call.site, false}.is_at(call)) places[call.site][0].push_back(i);
    if (Landmark{call.site, true}.is_at(call)) places[call.site][1].push_back(i);
  }
  const Turns turns(calls, sites);
  std::vector<Repeat> repeats;
  for (SiteId site = 0; site < places.size(); ++site) {
    for (const bool after_a_pause : {false, true}) {
      auto repeat = turns.repeat_at({site, after_a_pause}, places[site][after_a_pause ? 1 : 0]);
      if (repeat) repeats.push_back(std::move(*repeat));
    }
  }
  std::ranges::stable_sort(repeats, {},
                           [](const Repeat& each) { return each.turns.front().begin; });
  return repeats;
}

}  // namespace launchbench::watch
