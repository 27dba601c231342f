// Stacks with their names, and the user's own line in each.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "recording/reader.hpp"
#include "recording/symbols.hpp"

namespace launchbench {

struct Location {
  // As FILE:LINE without the folders, or the function and its file where there is no line.
  [[nodiscard]] std::string brief() const;
  auto operator<=>(const Location&) const = default;

  std::string file;  // of a native frame with no debug information: its program or library
  int line = 0;
  std::string function;
  bool is_own = false;
  bool is_native = false;
};

// Its locations live as long as the Stacks that gave it, and equal ones are one object.
struct Stack {
  [[nodiscard]] const Location& origin() const { return *frames.front(); }
  [[nodiscard]] const Location& own() const { return *frames[own_index]; }
  // Whether that text is in the file or the function of any frame.
  [[nodiscard]] bool mentions(std::string_view text) const;

  std::vector<const Location*> frames;  // innermost first, and never empty
  // The innermost that is the user's, or else the innermost. In a backward pass, it is the one that
  // began the pass.
  std::size_t own_index = 0;
};

class Stacks {
 public:
  explicit Stacks(Log log) : log_(log) {}

  const Stack& operator[](recorder::Id id);
  // Naming native frames takes a pass over each file, so ask for many at once.
  void prepare(std::span<const recorder::Id> ids);

  // Whether a run of queries came from an allocator that looks for memory to use again. It does
  // not wait for the answer to change.
  bool is_an_allocators(const Record& poll);

 private:
  using Address = std::pair<recorder::Id, std::uint64_t>;

  const Location* keep(Location location);
  bool is_own_file(const std::string& file);
  void name_native_frames(std::span<const recorder::Id> ids);
  const Location* locate(const Symbol& symbol, const std::string& path, std::uint64_t address,
                         bool is_own);
  Stack build(recorder::Id id);

  Log log_;
  std::set<Location> locations_;
  std::unordered_map<std::string, bool> own_files_;
  std::map<Address, std::vector<const Location*>> native_;
  std::unordered_map<recorder::Id, Stack> stacks_;
};

// The text of that line, without its indentation. Empty if the file can't be read.
std::string source_line(const Location& location);

}  // namespace launchbench
