#pragma once

#include <span>
#include <string>

namespace launchbench::watch {

// What a person would call the process with this command line: for Python, its script or module.
std::string program_name(std::span<const std::string> command);

}  // namespace launchbench::watch
