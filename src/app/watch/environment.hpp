// The variables that load the recorder into a program and its children.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace launchbench {

// Those to change. Throws if the recorder is not beside this executable.
std::map<std::string, std::string> environment_for_watching(const std::string& socket_name);

// If the recorder has been preloaded into this process, starts the command anew without it.
void restart_if_watched(std::vector<std::string> command);

}  // namespace launchbench
