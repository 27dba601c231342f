#include "os/system.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "launchbench/detail.hpp"

namespace launchbench {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::optional<std::string> first_line(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  return std::getline(file, line) ? std::optional(line) : std::nullopt;
}

std::optional<int> parse_count(std::string_view text) {
  int value = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc{} && stop == end && value >= 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::string> find_on_path(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  std::istringstream folders(environment_variable("PATH").value_or("/bin:/usr/bin"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = std::filesystem::path(folder) / command;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Duration detail::cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

double spinning_cpu_share(Duration length) {
  const Duration cpu = detail::cpu_time(CLOCK_THREAD_CPUTIME_ID);
  const auto begin = Clock::now();
  while (Clock::now() - begin < length) {
  }
  return (detail::cpu_time(CLOCK_THREAD_CPUTIME_ID) - cpu) / (Clock::now() - begin);
}

std::set<int> allowed_cpus() {
  std::array<cpu_set_t, 8> mask{};  // Linux allows 8,192 CPUs, and one cpu_set_t holds 1,024
  sched_getaffinity(0, sizeof mask, mask.data());
  std::set<int> cpus;
  for (std::size_t cpu = 0; cpu < mask.size() * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.insert(static_cast<int>(cpu));
  }
  return cpus;
}

std::set<int> parse_cpu_list(const std::string& list) {
  std::set<int> cpus;
  std::istringstream ranges(list);
  for (std::string range; std::getline(ranges, range, ',');) {
    const std::size_t dash = range.find('-');
    const auto first = parse_count(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_count(range.substr(dash + 1));
    if (!first || !last) return {};
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  }
  return cpus;
}

std::string format_cpu_list(const std::set<int>& cpus) {
  std::string list;
  for (const int cpu : cpus) {
    if (!cpus.contains(cpu - 1)) {
      list += fmt::format("{}{}", list.empty() ? "" : ",", cpu);
    } else if (!cpus.contains(cpu + 1)) {
      list += fmt::format("-{}", cpu);
    }
  }
  return list;
}

}  // namespace launchbench
