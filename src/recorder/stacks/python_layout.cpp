#include "recorder/stacks/python_layout.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <optional>

namespace launchbench::recorder {

constinit Python python{};

namespace {

// These versions publish no offsets, and their layouts are final.
// clang-format off
constexpr std::array<PythonLayout, 3> fixed_layouts{{
    {10, 24, 0, 16, 816,  24, 32, 96, 0,   104, 112, 120, 40, 0,    8, 16, 32, 48, 32},
    {11, 56, 8, 16, 848,  48, 32, 56, 0,   112, 120, 136, 72, 184,  8, 16, 32, 48, 32},
    {12, 56, 0, 16, 312,   8,  0, 56, 70,  112, 120, 136, 68, 192,  8, 16, 32, 40, 32}}};

// Later ones publish theirs in _Py_DebugOffsets. These say where in that each is.
constexpr std::array<PythonLayout, 2> published_at{{
    {13, 184, 80, 176, 576,  232, 240, 248, 264,  280, 288, 304, 312, 344,  360, 552, 544, 560, 528},
    {14, 208, 88, 200, 656,  256, 264, 272, 288,  320, 328, 344, 352, 384,  408, 632, 624, 640, 608,  2, 304, 392}}};
// clang-format on

std::optional<PythonLayout> read_published(const PythonLayout& at) {
  const auto* offsets = static_cast<const Word*>(dlsym(RTLD_DEFAULT, "_PyRuntime"));
  if (offsets == nullptr || memcmp(offsets, "xdebugpy", 8) != 0) return std::nullopt;
  const bool is_final_release = ((offsets[1] >> 4U) & 0xFU) == 0xF;
  if (!is_final_release) return std::nullopt;
  const bool is_free_threaded = offsets[2] != 0;
  const bool has_copies = is_free_threaded && at.copies != 0;
  const auto read = [&](Word place) { return offsets[place / sizeof(Word)]; };
  return PythonLayout{.minor = at.minor,
                      .frame = read(at.frame),
                      .inner_frame = 0,
                      .interpreter = read(at.interpreter),
                      // `inner_frame` stands for the collector's own place.
                      .collecting = read(at.inner_frame) + read(at.collecting),
                      .previous = read(at.previous),
                      .code = read(at.code),
                      .instruction = read(at.instruction),
                      .owner = read(at.owner),
                      .file = read(at.file),
                      .name = read(at.name),
                      .line_table = read(at.line_table),
                      .first_line = read(at.first_line),
                      .instructions = read(at.instructions),
                      .type = read(at.type),
                      .length = read(at.length),
                      // Such a build also gives the state's first byte to another flag.
                      .text_state = read(at.text_state) + (has_copies ? 1 : 0),
                      .ascii_data = read(at.ascii_data),
                      .bytes_data = read(at.bytes_data),
                      .width_bit = has_copies ? 0 : at.width_bit,
                      .copy_index = has_copies ? read(at.copy_index) : 0,
                      .copies = has_copies ? read(at.copies) : 0};
}

std::optional<PythonLayout> layout_of(const char* version, const Word* code_type) {
  if (strncmp(version, "3.", 2) != 0 || code_type == nullptr) return std::nullopt;
  const auto minor = strtol(version + 2, nullptr, 10);
  for (const PythonLayout& at : published_at) {
    if (at.minor == minor) return read_published(at);
  }
  // A build with other options, or a fork of CPython, has code objects of another size.
  const Word size_of_code = code_type[4];
  for (const PythonLayout& layout : fixed_layouts) {
    if (layout.minor == minor && size_of_code == (minor == 10 ? 176 : layout.instructions)) {
      return layout;
    }
  }
  return std::nullopt;
}

template <class Function>
Function* python_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

PythonSupport find_python() {
  const auto version = python_function<const char*()>("Py_GetVersion");
  if (version == nullptr) {
    dlerror();
    return PythonSupport::none;
  }
  const auto* code_type = static_cast<const Word*>(dlsym(RTLD_DEFAULT, "PyCode_Type"));
  const std::optional<PythonLayout> layout = layout_of(version(), code_type);
  if (!layout) return PythonSupport::unknown;
  python = {.layout = *layout,
            .code_type = as_word(code_type),
            .this_threads_state = python_function<Word()>("PyGILState_GetThisThreadState"),
            .is_initialized = python_function<int()>("Py_IsInitialized")};
  return PythonSupport::known;
}

}  // namespace launchbench::recorder
