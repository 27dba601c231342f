// What the names in a Python stack say about the code that is running.
#pragma once

#include <string>

#include "recording/stacks.hpp"

namespace launchbench::watch {

struct Idioms {
  bool is_in_a_model = false;  // whose layers repeat, and are not the program's loop
  bool is_backward = false;
  bool sets_up = false;  // it compiles or tunes
  bool loads_input = false;
  bool receives = false;    // what another thread or process delivers, at a pace of its own
  bool awaits_jax = false;  // which waits for the GPU without a call to the driver
};

Idioms idioms_of(const Stack& stack);

// Whether a kernel of that name exchanges data with other GPUs.
bool is_collective(const std::string& kernel);

}  // namespace launchbench::watch
