// Where CPython keeps what a stack is made of. The recorder links to no Python.
#pragma once

#include <cstdint>

#include "recorder/process.hpp"

namespace launchbench::recorder {

// Offsets in bytes.
struct PythonLayout {
  int minor;
  // A thread's state.
  Word frame;        // the running one; in 3.11 and 3.12, a structure that points to it
  Word inner_frame;  // where in that structure
  Word interpreter;
  Word collecting;  // in the interpreter
  // A frame.
  Word previous;
  Word code;
  Word instruction;  // an index in 3.10, and then a pointer
  Word owner;        // from 3.12, which has frames that stand for C code
  // A code object.
  Word file;
  Word name;
  Word line_table;
  Word first_line;
  Word instructions;  // from 3.11
  // Other objects.
  Word type;
  Word length;  // of a text or of bytes
  Word text_state;
  Word ascii_data;  // other texts have two more words first, or three before 3.12
  Word bytes_data;
  unsigned width_bit = 2;  // where in a text's state its width begins; its two flags follow
  // From 3.14, a free-threaded build gives each thread its own copy of the instructions.
  Word copy_index = 0;  // in a frame
  Word copies = 0;      // in a code object
};

struct Python {
  PythonLayout layout;
  Word code_type;
  Word (*this_threads_state)();
  int (*is_initialized)();
};

enum class PythonSupport : std::uint8_t { none, known, unknown };

// Its functions are null unless find_python() knew it.
extern Python python;

PythonSupport find_python();

}  // namespace launchbench::recorder
