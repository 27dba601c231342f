#include "recording/symbols.hpp"

#include <cxxabi.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "os/descriptor.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

using Symbols = std::map<std::uint64_t, std::vector<Symbol>>;

// Read piece by piece, since a CUDA library's table of names can take a hundred megabytes.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path) : file_(path, std::ios::binary) {
    const auto header = read<Elf64_Ehdr>(0, 1);
    if (!header.empty() && std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) == 0) {
      sections_ = read<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum);
    }
  }

  void name_functions(Symbols& symbols) {
    constexpr std::size_t at_once = 4096;
    for (const Elf64_Shdr& table : sections_) {
      const bool has_symbols = table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM;
      if (!has_symbols || table.sh_link >= sections_.size()) continue;
      const std::size_t count = table.sh_size / sizeof(Elf64_Sym);
      for (std::size_t first = 0; first < count && file_; first += at_once) {
        for (const Elf64_Sym& symbol : read<Elf64_Sym>(
                 table.sh_offset + (first * sizeof(Elf64_Sym)), std::min(at_once, count - first))) {
          name_addresses_in(symbol, sections_[table.sh_link], symbols);
        }
      }
    }
  }

 private:
  template <class T>
  std::vector<T> read(std::uint64_t offset, std::size_t count) {
    std::vector<T> values(count);
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(values.data()),
               static_cast<std::streamsize>(count * sizeof(T)));
    return file_ ? values : std::vector<T>{};
  }

  void name_addresses_in(const Elf64_Sym& symbol, const Elf64_Shdr& names, Symbols& symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    for (auto each = symbols.lower_bound(symbol.st_value);
         each != symbols.end() && each->first - symbol.st_value < symbol.st_size; ++each) {
      std::string name;
      std::getline(file_.seekg(static_cast<std::streamoff>(names.sh_offset + symbol.st_name)), name,
                   '\0');
      each->second.front().function = plain_function_name(name);
    }
  }

  std::ifstream file_;
  std::vector<Elf64_Shdr> sections_;
};

// Not by fork(), which is slow and unsafe in a process as large as PyTorch's.
std::string output_of(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& each : command) arguments.push_back(each.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, to_parent.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  to_parent = Descriptor();
  if (error != 0) return "";
  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t size = 0; (size = read(from_child.get(), part.data(), part.size())) != 0;) {
    if (size > 0) text.append(part.data(), static_cast<std::size_t>(size));
    if (size < 0 && errno != EINTR) break;
  }
  waitpid(child, nullptr, 0);
  return text;
}

// It prints each address, and then a function and a FILE:LINE for each level of inlining.
void add_lines(const std::string& path, Symbols& symbols) {
  std::vector<std::string> command{"addr2line", "--addresses", "--functions", "--inlines",
                                   "--exe=" + path};
  for (const auto& entry : symbols) command.push_back(fmt::format("{:#x}", entry.first));
  std::istringstream lines(output_of(command));
  Symbols found;
  std::uint64_t address = 0;
  for (std::string function, place; std::getline(lines, function);) {
    if (function.starts_with("0x")) {
      address = std::stoull(function, nullptr, 16);
    } else if (std::getline(lines, place)) {
      place = place.substr(0, place.find(" (discriminator"));
      const std::size_t colon = place.rfind(':');
      if (const int line = parse_count(place.substr(colon + 1)).value_or(0); line > 0) {
        found[address].push_back({plain_function_name(function), place.substr(0, colon), line});
      }
    }
  }
  for (auto& [where, levels] : found) symbols[where] = std::move(levels);
}

}  // namespace

std::string plain_function_name(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      mangled.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                                : nullptr,
      std::free);
  if (!demangled) return mangled;
  std::string name;
  int depth = 0;
  for (const char letter : std::string_view(demangled.get())) {
    const bool is_an_operators = name.ends_with("operator") && depth == 0;
    if (!is_an_operators && (letter == '<' || letter == '(' || letter == '[')) ++depth;
    if (depth == 0 && letter != ')') name += letter == '(' ? "()" : std::string(1, letter);
    if (depth > 0 && (letter == '>' || letter == ')' || letter == ']')) --depth;
  }
  for (std::size_t at = 0; (at = name.find(" const")) != std::string::npos;) name.erase(at, 6);
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.rfind(' ') + 1);
  // These stood beside "(anonymous namespace)".
  for (std::size_t at = 0; (at = name.find("::::")) != std::string::npos;) name.erase(at, 2);
  return name.starts_with("::") ? name.substr(2) : name;
}

Symbols look_up_symbols(const std::string& path, const std::set<std::uint64_t>& addresses,
                        bool wants_lines) {
  Symbols symbols;
  for (const std::uint64_t address : addresses) symbols[address].emplace_back();
  ElfFile(path).name_functions(symbols);
  if (wants_lines && !symbols.empty()) add_lines(path, symbols);
  return symbols;
}

}  // namespace launchbench
