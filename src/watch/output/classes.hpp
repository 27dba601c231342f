// Python's frames name a method without its class, and every layer of a model has a `forward`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "recording/stacks.hpp"

namespace launchbench::watch {

class Classes {
 public:
  // As Class.method, if the source can be read and the line lies in a class.
  const std::string& function_of(const Location& frame);

 private:
  const std::vector<std::string>& lines_of(const std::string& file);

  std::map<std::string, std::vector<std::string>> files_;
  std::map<const Location*, std::string> names_;
};

}  // namespace launchbench::watch
