// Names the addresses in a program or a shared library.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace launchbench {

struct Symbol {
  std::string function;  // empty if the file has no symbol for it
  std::string file;      // empty without debug information
  int line = 0;
};

// For each address, its function and those that it is inlined into, innermost first. Files and
// lines come from binutils' addr2line, if they are wanted and that is installed.
std::map<std::uint64_t, std::vector<Symbol>> look_up_symbols(
    const std::string& path, const std::set<std::uint64_t>& addresses, bool wants_lines);

// Without its parameters, its template's arguments and its type.
std::string plain_function_name(const std::string& mangled);

}  // namespace launchbench
