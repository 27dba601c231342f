// Python's stacks, read without the GIL.
#pragma once

#include "recorder/process.hpp"
#include "recorder/stacks/python_layout.hpp"

namespace launchbench::recorder {

// The calling thread's, or 0.
inline Word own_python_state() {
  if (python.this_threads_state == nullptr || python.is_initialized() == 0) [[unlikely]]
    return 0;
  return python.this_threads_state();
}

// These give 0 for a state of 0, and for a thread with no frames.
Id own_python_stack(Word state);
Id other_python_stack(Word state);
// The same, and quicker: within one period it trusts that no code has taken another's address.
Id recent_python_stack(Word state, Word period, RecentFrames& recent);

// Whether that thread's interpreter is collecting garbage.
bool is_collecting(Word state);

}  // namespace launchbench::recorder
