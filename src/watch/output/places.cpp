#include "watch/output/places.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "watch/output/classes.hpp"

namespace launchbench::watch {
namespace {

const Location& all_others() {
  static const Location location{.file = "<others>", .function = ""};
  return location;
}

// The sites that share a key.
struct Group {
  SiteTotals sum;
  std::vector<SiteId> ids;
};

// The largest first. Those past `most` become one group, which has the key `rest`.
template <class Key, class KeyOf, class SizeOf>
std::vector<std::pair<Key, Group>> group_sites(const Totals& totals, std::span<const SiteId> ids,
                                               KeyOf key_of, SizeOf size_of, std::size_t most,
                                               const Key& rest) {
  std::map<Key, std::size_t> numbers;
  std::vector<std::pair<Key, Group>> groups;
  for (const SiteId id : ids) {
    const auto [place, is_new] = numbers.try_emplace(key_of(id), groups.size());
    if (is_new) groups.push_back({place->first, {}});
    groups[place->second].second.sum += totals.sites[id];
    groups[place->second].second.ids.push_back(id);
  }
  std::ranges::stable_sort(groups, std::greater{},
                           [&](const auto& each) { return size_of(each.second.sum); });
  for (; groups.size() > most; groups.pop_back()) {
    groups[most - 1].first = rest;
    groups[most - 1].second.sum += groups.back().second.sum;
  }
  return groups;
}

Ns host_or_device(const SiteTotals& sum) { return std::max(sum.host, sum.device); }

// The waits say how much too long the samples were in all, but not which of them.
Ns device_time(const SiteTotals& sum, const Totals& totals) {
  const double scale = static_cast<double>(totals.confirmed) /
                       static_cast<double>(std::max<Ns>(totals.estimated, 1));
  return std::llround(scale * static_cast<double>(sum.device));
}

Json describe_or_null(const Location* location) {
  return location != nullptr ? describe(*location) : Json();
}

// The library's line that has the most of the host's time.
Json main_origin(const Group& group, const Totals& totals, Sites& sites) {
  std::map<const Location*, Ns> times;
  std::pair<Ns, const Location*> most{-1, nullptr};
  for (const SiteId id : group.ids) {
    const Location* origin = sites.place_of(id).origin;
    const Ns time = times[origin] += totals.sites[id].host;
    if (time > most.first) most = {time, origin};
  }
  return describe_or_null(most.second);
}

// A model's own function, whether the user or a library wrote it, and not the framework's beneath.
const Location& models_function(const Stack& stack) {
  static constexpr std::array frameworks{"-packages/torch/", "-packages/jax/",  "-packages/jaxlib/",
                                         "-packages/flax/",  "-packages/cupy/", "-packages/numpy/",
                                         "-packages/triton/"};
  const auto has = [](const Location* frame, const char* part) {
    return frame->file.find(part) != std::string::npos;
  };
  for (std::size_t i = 0; i < stack.own_index; ++i) {
    const Location* frame = stack.frames[i];
    if (!frame->is_native && has(frame, "-packages/") &&
        std::ranges::none_of(frameworks, [&](const char* each) { return has(frame, each); })) {
      return *frame;
    }
  }
  return stack.own();
}

std::string call_at(const Sites& sites, SiteId id) {
  return sites[id].first.kind == Kind::pause ? "block_until_ready"
                                             : sites.log().call_of(sites[id].first);
}

}  // namespace

std::vector<SiteId> used_sites(const Totals& totals, Sites& sites) {
  std::vector<SiteId> ids;
  for (SiteId id = 0; id < totals.sites.size(); ++id) {
    if (totals.sites[id].calls > 0 && sites[id].first.kind != Kind::range) ids.push_back(id);
  }
  sites.name_frames(ids);
  return ids;
}

Json describe(const Location& location) {
  return {{"file", location.file}, {"line", location.line}, {"function", location.function}};
}

std::string brief(const Json& place) {
  return Location{place.at("file"), place.value("line", 0), place.value("function", "")}.brief();
}

std::string brief_with_origin(const Json& place) {
  const Json origin = place.value("origin", Json());
  return origin.is_null() ? brief(place) : brief(place) + " (" + brief(origin) + ")";
}

Json lines_of(const Totals& totals, Sites& sites) {
  const auto line_of = [&](SiteId id) { return sites.place_of(id).own; };
  Json rows = Json::array();
  for (const auto& [line, group] : group_sites(totals, used_sites(totals, sites), line_of,
                                               host_or_device, most_rows, &all_others())) {
    Json& row = rows.emplace_back(describe(*line));
    row.update({{"source", source_line(*line)},
                {"origin", line == &all_others() ? Json() : main_origin(group, totals, sites)},
                {"launches", group.sum.launches},
                {"waits", group.sum.waits},
                {"allocations", group.sum.allocations},
                {"host_ns", group.sum.host},
                {"device_ns", device_time(group.sum, totals)},
                {"idle_ns", group.sum.idle}});
  }
  return rows;
}

Json functions_of(const Totals& totals, Sites& sites) {
  Classes classes;
  using Function = std::pair<std::string_view, std::string_view>;
  const auto function_of = [&](SiteId id) {
    const Location& frame = models_function(sites.stack_of(id));
    return Function(frame.file, classes.function_of(frame));
  };
  Json rows = Json::array();
  for (const auto& [function, group] :
       group_sites(totals, used_sites(totals, sites), function_of, host_or_device, most_rows,
                   Function(all_others().file, ""))) {
    rows.push_back({{"file", function.first},
                    {"function", function.second},
                    {"launches", group.sum.launches},
                    {"host_ns", group.sum.host},
                    {"device_ns", device_time(group.sum, totals)},
                    {"idle_ns", group.sum.idle}});
  }
  return rows;
}

Json pauses_of(const Totals& totals, Sites& sites) {
  std::vector<SiteId> ids = used_sites(totals, sites);
  std::erase_if(ids, [&](SiteId id) { return totals.sites[id].paused == 0; });
  using Pause = std::tuple<const Location*, bool, bool>;
  const auto pause_of = [&](SiteId id) {
    return Pause(sites.place_of(id).own, sites[id].first.has(recorder::flag::collecting),
                 sites[id].lacks_own_stack);
  };
  const auto length_of = [](const SiteTotals& sum) { return sum.paused; };
  Json rows = Json::array();
  for (const auto& [pause, group] : group_sites(totals, ids, pause_of, length_of, most_rows,
                                                Pause(&all_others(), false, false))) {
    const auto [line, is_collecting, is_before] = pause;
    Ns asleep = 0;
    for (const SiteId id : group.ids) {
      if (sites[id].first.has(recorder::flag::asleep)) asleep += totals.sites[id].paused;
    }
    Json& row = rows.emplace_back(describe(*line));
    row.update({{"source", source_line(*line)},
                {"origin", is_before ? Json() : main_origin(group, totals, sites)},
                {"cause", to_string(2 * group.sum.loading > group.sum.paused ? Cause::input
                                                                             : Cause::host_work)},
                {"count", group.sum.pauses},
                {"host_ns", group.sum.paused},
                {"idle_ns", std::min(group.sum.idle, group.sum.paused)},
                {"asleep", 2 * asleep > group.sum.paused},
                {"collecting", is_collecting},
                {"before", is_before}});
  }
  return rows;
}

Json wait_sites_of(const Diagnosis& diagnosis, Sites& sites) {
  std::vector<std::tuple<double, Ns, const WaitTotals*>> waits;
  for (const auto& [place, wait] : diagnosis.totals().waits) {
    if (wait.count > 0)
      waits.emplace_back(diagnosis.speedup({Cause::waits, place}), wait.blocked, &wait);
  }
  std::ranges::sort(waits, std::greater{});
  waits.resize(std::min(waits.size(), most_rows));
  Json rows = Json::array();
  for (const auto& [speedup, blocked, wait] : waits) {
    const Place place = sites.place_of_wait(wait->site);
    const Kind kind = sites[wait->site].first.kind;
    const Cause otherwise = kind == Kind::load ? Cause::host_work : Cause::waits;
    Json& row = rows.emplace_back(describe(*place.own));
    row.update({{"source", source_line(*place.own)},
                {"origin", describe_or_null(place.origin)},
                {"call", call_at(sites, wait->site)},
                {"cause", to_string(kind == Kind::free ? Cause::allocations : otherwise)},
                {"count", wait->count},
                {"blocked_ns", blocked},
                {"speedup", speedup}});
  }
  return rows;
}

Json graph_blockers_of(const Totals& totals, Sites& sites) {
  std::vector<SiteId> ids = used_sites(totals, sites);
  std::erase_if(ids, [&](SiteId id) {
    const bool is_ordered = sites[id].first.has(recorder::flag::stream_ordered);
    return totals.sites[id].waits == 0 && (totals.sites[id].allocations == 0 || is_ordered);
  });
  using Blocker = std::pair<Place, std::string>;
  const auto blocker_of = [&](SiteId id) {
    return Blocker(sites.place_of_wait(id), call_at(sites, id));
  };
  const auto count_of = [](const SiteTotals& sum) { return sum.waits + sum.allocations; };
  Json rows = Json::array();
  for (const auto& [blocker, group] : group_sites(totals, ids, blocker_of, count_of, most_rows,
                                                  Blocker({&all_others(), nullptr}, ""))) {
    rows.emplace_back(describe(*blocker.first.own))
        .update({{"origin", describe_or_null(blocker.first.origin)},
                 {"call", blocker.second},
                 {"count", count_of(group.sum)}});
  }
  return rows;
}

void add_stacks(const Totals& totals, Sites& sites, Json& entry) {
  const Stack others{.frames = {&all_others()}};
  const auto stack_of = [&](SiteId id) { return &sites.stack_of(id); };
  const auto time_of = [](const SiteTotals& sum) { return sum.host + sum.idle; };
  Json frames = Json::array();
  Json stacks = Json::array();
  std::map<const Location*, std::size_t> numbers;
  for (const auto& [stack, group] :
       group_sites(totals, used_sites(totals, sites), stack_of, time_of, most_stacks, &others)) {
    Json indices = Json::array();
    for (const Location* frame : std::views::reverse(stack->frames)) {
      const auto [place, is_new] = numbers.try_emplace(frame, frames.size());
      if (is_new) frames.push_back(describe(*frame));
      indices.push_back(place->second);
    }
    stacks.push_back({{"frames", std::move(indices)},
                      {"host_ns", group.sum.host},
                      {"idle_ns", group.sum.idle},
                      {"launches", group.sum.launches}});
  }
  entry["frames"] = std::move(frames);
  entry["stacks"] = std::move(stacks);
}

}  // namespace launchbench::watch
