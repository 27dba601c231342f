// Small questions to Linux.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "launchbench/readings.hpp"

namespace launchbench {

std::optional<std::string> environment_variable(const char* name);
std::optional<std::string> first_line(const std::filesystem::path& path);
// The whole text as a non-negative integer.
std::optional<int> parse_count(std::string_view text);

// As a shell would find the command.
std::optional<std::string> find_on_path(const std::string& command);

std::string host_name();

// The share of a CPU that this thread gets while it spins.
double spinning_cpu_share(Duration length);

std::set<int> allowed_cpus();
// Lists are in the kernel's form: "0-3,8".
std::set<int> parse_cpu_list(const std::string& list);
std::string format_cpu_list(const std::set<int>& cpus);

}  // namespace launchbench
