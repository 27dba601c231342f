#include "os/rank.hpp"

#include <sstream>
#include <string>

#include "os/system.hpp"

namespace launchbench {
namespace {

std::optional<int> number(const char* variable) {
  return parse_count(environment_variable(variable).value_or(""));
}

// "4(x2),1" is four tasks on each of the first two nodes, and one on the third.
std::optional<int> slurm_tasks_on(int node) {
  std::istringstream groups(environment_variable("SLURM_STEP_TASKS_PER_NODE").value_or(""));
  for (std::string group; std::getline(groups, group, ',');) {
    const std::size_t times = group.find("(x");
    node -= times == std::string::npos
                ? 1
                : parse_count(group.substr(times + 2, group.size() - times - 3)).value_or(1);
    if (node < 0) return parse_count(group.substr(0, times));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rank> find_rank() {
  for (const RankVariables& names : launchers) {
    if (const auto local_rank = number(names.local_rank)) {
      return Rank{.rank = number(names.rank).value_or(*local_rank),
                  .size = number(names.size).value_or(1),
                  .local_rank = *local_rank,
                  .local_size = number(names.local_size).value_or(*local_rank + 1)};
    }
  }
  const auto local_rank = number("SLURM_LOCALID");
  if (!local_rank) return std::nullopt;
  // A batch script has SLURM_LOCALID and SLURM_NTASKS too, but is one process with no step.
  return Rank{
      .rank = number(slurms_rank).value_or(*local_rank),
      .size = number("SLURM_STEP_NUM_TASKS").value_or(1),
      .local_rank = *local_rank,
      .local_size = slurm_tasks_on(number("SLURM_NODEID").value_or(0)).value_or(*local_rank + 1)};
}

}  // namespace launchbench
