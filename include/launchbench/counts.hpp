// Exact counts of what a callable asks of the driver, from any thread or library.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace launchbench {

// The innermost frame that is the program's own. `line` is 0 without debug information, and `file`
// is then the program or library.
struct Site {
  std::string file;
  int line = 0;
  std::string function;
  std::string call;  // the driver's
  std::int64_t count = 0;
};

struct Counts {
  std::int64_t launches = 0;  // of kernels and graphs
  std::int64_t copies = 0;
  std::int64_t waits = 0;  // calls that wait for the device, whether or not it was busy
  std::int64_t allocations = 0;
  // Those with the most come first.
  std::vector<Site> launch_sites;
  std::vector<Site> wait_sites;
  std::vector<Site> allocation_sites;
};

// Upper limits.
struct Limits {
  std::optional<std::int64_t> launches{};
  std::optional<std::int64_t> waits{};
  std::optional<std::int64_t> allocations{};
  // A wait or an allocation is not counted if one of these is in the file or function name of any
  // of its frames.
  std::vector<std::string> allow{};
};

class LimitExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Each calls it once, and throws std::runtime_error if the calls could not all be seen.
Counts count(const std::function<void()>& callable);
// Throws LimitExceeded, which names the lines with the most.
Counts expect(const Limits& limits, const std::function<void()>& callable);

}  // namespace launchbench
