// launchbench watch [OPTIONS] -- COMMAND...
#pragma once

#include "app/options.hpp"

namespace launchbench {

// Gives the program's exit status, or dies of the signal that it died of. Once the program has
// started, it throws nothing.
int watch_command(const WatchOptions& options);

}  // namespace launchbench
