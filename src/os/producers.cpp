#include "os/producers.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "os/stall.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

std::vector<int> threads_of(int process) {
  std::vector<int> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator each(fmt::format("/proc/{}/task", process), error), end;
       !error && each != end; each.increment(error)) {
    if (const auto thread = parse_count(each->path().filename().string()))
      threads.push_back(*thread);
  }
  return threads;
}

}  // namespace

std::vector<int> other_threads_of_this_process() {
  std::vector<int> threads = threads_of(getpid());
  std::erase_if(threads, [own = ThreadId::of_this_thread().task](int thread) {
    const std::string name = first_line(fmt::format("/proc/{}/comm", thread)).value_or("");
    return thread == own || name.starts_with("cuda") || name.starts_with("launchbench");
  });
  return threads;
}

std::vector<int> descendants_of(int process) {
  std::vector<int> found{process};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const int thread : threads_of(found[i])) {
      std::ifstream children(fmt::format("/proc/{}/task/{}/children", found[i], thread));
      for (int child = 0; children >> child;) found.push_back(child);
    }
  }
  found.erase(found.begin());
  return found;
}

std::map<int, std::int64_t> count_sleeps(std::vector<int> threads) {
  for (const int process : descendants_of(getpid())) threads.push_back(process);
  std::map<int, std::int64_t> sleeps;
  for (const int thread : threads) {
    std::ifstream status(fmt::format("/proc/{}/status", thread));
    for (std::string word; status >> word;) {
      if (word == "voluntary_ctxt_switches:") status >> sleeps[thread];
    }
  }
  return sleeps;
}

}  // namespace launchbench
