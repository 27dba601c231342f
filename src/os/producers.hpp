// Finds out whether other threads or processes work in step with this one, as a data loader's do.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace launchbench {

// This process's threads, but for the calling one, CUDA's and launchbench's.
std::vector<int> other_threads_of_this_process();

// Its children, their children, and so on.
std::vector<int> descendants_of(int process);

// How often each of those threads, and each descendant of this process, has gone to sleep.
std::map<int, std::int64_t> count_sleeps(std::vector<int> threads);

}  // namespace launchbench
