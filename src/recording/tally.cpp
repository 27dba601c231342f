#include "recording/tally.hpp"

#include <algorithm>

namespace launchbench {

void Tally::add(const std::vector<Record>& records) {
  for (const Record& record : records) {
    if (record.kind >= Kind::sample) continue;
    recorder::Id detail = is_query(record.kind) ? record.shape : 0;
    if (record.kind == Kind::wait_outside) detail = static_cast<recorder::Id>(record.subject);
    const Key key{record.stack, record.thread, record.call, record.flags, detail};
    ++groups_.try_emplace(key, Group{record, 0}).first->second.count;
  }
}

std::vector<Tallied> Tally::take() {
  std::vector<Group> groups;
  recording_.settle([&] {
    for (const auto& entry : std::exchange(groups_, {})) groups.push_back(entry.second);
  });
  if ((recording_.log().shared().troubles & recorder::trouble::log_full) != 0) {
    throw NotRecorded("the program has more different stacks than can be kept");
  }
  std::ranges::sort(groups, {}, [](const Group& group) { return group.first.end; });
  std::vector<Tallied> tallied;
  for (const auto& [record, count] : groups) {
    const auto add_if = [&, &record = record, count = count](bool condition, Counted what) {
      if (!condition) return;
      tallied.push_back({what, record.stack, record.thread,
                         record.has(recorder::flag::borrowed_stack), record.kind == Kind::load,
                         recording_.log().call_of(record), count});
    };
    add_if(runs_work(record) && is_launch(record.kind), Counted::launch);
    add_if(runs_work(record) && record.kind == Kind::copy, Counted::copy);
    add_if(counts_as_a_wait(record, stacks_), Counted::wait);
    add_if(allocates(record), Counted::allocation);
    add_if(is_query(record.kind) && !is_a_wait(record), Counted::query);
  }
  return tallied;
}

}  // namespace launchbench
