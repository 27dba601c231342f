// Finds the programs that the recorder can't get into, and says why.
#pragma once

#include <map>
#include <string>

#include "launchbench/readings.hpp"

namespace launchbench {

class Unwatchable {
 public:
  Unwatchable(const std::string& executable, int pid);

  // For those that have loaded the driver and not the recorder. It looks less often as time passes.
  void look_among_descendants();
  [[nodiscard]] std::string explain_no_work(bool any_reached_the_driver, bool has_a_window,
                                            bool has_failed) const;

 private:
  void tell(const std::string& program, const std::string& cause);

  int pid_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = start_;
  std::map<int, std::string> settled_;  // each one's executable, which changes with exec
  bool has_found_one_ = false;
};

}  // namespace launchbench
