// Which copies and memsets wait for the device. The catalogue's blocks/ rows show the same.
#pragma once

#include <cstdint>

#include "recorder/table.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {

struct Transfer {
  std::uint64_t bytes = 0;
  bool waits = false;
  bool has_host_memory = false;
  bool is_download = false;
};

Transfer inspect_transfer(const Call& call, const Arguments& arguments);

}  // namespace launchbench::recorder
