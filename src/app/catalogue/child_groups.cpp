// Most of a child's time goes on starting CUDA and on waiting, so several can run side by side.
#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <utility>

#include "app/catalogue/catalogue.hpp"
#include "measure/config.hpp"
#include "os/system.hpp"
#include "results/machine.hpp"

namespace launchbench {
namespace {

struct GroupedChild {
  std::string row;
  Child child;
  std::optional<ChildResult> result{};  // empty if it failed or was skipped, or has been used
};

struct ChildGroup {
  std::vector<Measurement> rows;
  std::optional<std::string> started_by;
  std::vector<GroupedChild> children;
};

std::vector<GroupedChild> run_together(const ChildGroup& group) {
  std::vector<GroupedChild> all;
  for (const Measurement& row : group.rows) {
    try {
      for (Child& child : row.children()) all.push_back({row.name, std::move(child)});
    } catch (const Skip&) {  // NOLINT(bugprone-empty-catch): it is thrown again in the row's turn
    }
  }
  std::atomic<std::size_t> next = 0;
  const auto work = [&, config = default_config()] {
    const DefaultConfigScope scope(config);
    for (std::size_t i = next++; i < all.size(); i = next++) {
      try {
        all[i].result = run_child(all[i].child);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is run again, alone
      }
    }
  };
  // Each has a spinning thread and a watcher, and a context of some hundred MB.
  // The driver creates one context at a time, so more than three gain nothing.
  // A tool that follows child processes may not expect several to start at once.
  const std::size_t most = attached_profiler() ? 1 : 3;
  std::vector<std::future<void>> workers(
      std::clamp<std::size_t>(allowed_cpus().size() / 3, 1, most));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  return all;
}

Readings conclude_in_group(const Measurement& row, ChildGroup& group) {
  const std::vector<Child> children = row.children();
  std::vector<GroupedChild>& together = group.children;
  if (!group.started_by) {
    group.started_by = row.name;
    together = run_together(group);
  } else if (group.started_by == row.name) {
    // The row is being taken again because it was disturbed, and so were all the children.
    together.clear();
  }
  std::vector<ChildResult> results;
  auto earlier = std::ranges::find(together, row.name, &GroupedChild::row);
  for (const Child& child : children) {
    std::optional<ChildResult> result;
    if (earlier != together.end()) result = std::exchange((earlier++)->result, std::nullopt);
    results.push_back(result ? std::move(*result) : run_child(child));
  }
  return row.conclude(results);
}

}  // namespace

void detail::add_experiment_of_children(
    std::string name, std::function<std::vector<Child>()> children,
    std::function<Readings(const std::vector<ChildResult>&)> conclude) {
  add_measurement({.name = std::move(name),
                   .body = {},
                   .children = std::move(children),
                   .conclude = std::move(conclude)});
}

void group_children(std::vector<Measurement>& selected) {
  const auto group = std::make_shared<ChildGroup>();
  for (Measurement& each : selected) {
    if (!each.children) continue;
    group->rows.push_back(each);
    each.body = [group, row = each] { return conclude_in_group(row, *group); };
  }
}

}  // namespace launchbench
