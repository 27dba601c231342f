#include "recording/stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "recording/sources.hpp"
#include "recording/symbols.hpp"

namespace launchbench {
namespace {

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

// The package's modules all begin with an underscore.
bool is_launchbenchs(const std::string& file) {
  const std::filesystem::path path(file);
  return path.parent_path().filename() == "launchbench" &&
         path.filename().string().starts_with('_');
}

// A dataclass's methods, and a named tuple's constructor.
bool is_generated(const Location& frame) {
  return frame.file == "<string>" &&
         (frame.function.starts_with("__") || frame.function == "<lambda>");
}

bool begins_a_backward_pass(const Location* frame) {
  return has(frame->file, "torch/autograd/") &&
         (frame->function == "backward" || frame->function == "grad");
}

// nvcc gives each kernel a host function of the same name, which only calls a stub.
bool is_a_kernels_host_side(const Location& frame, const Location& callee) {
  const std::size_t colon = frame.function.rfind(':');
  return callee.function.starts_with("__") && has(callee.function, "device_stub") &&
         has(callee.function, frame.function.substr(colon + 1)) && !frame.function.empty();
}

}  // namespace

std::string Location::brief() const {
  const std::string name = std::filesystem::path(file).filename();
  if (line > 0) return fmt::format("{}:{}", name, line);
  return function.empty() ? name : fmt::format("{} in {}", function, name);
}

bool Stack::mentions(std::string_view text) const {
  return std::ranges::any_of(frames, [&](const Location* frame) {
    return has(frame->file, text) || has(frame->function, text);
  });
}

const Location* Stacks::keep(Location location) {
  return &*locations_.insert(std::move(location)).first;
}

bool Stacks::is_own_file(const std::string& file) {
  const auto [place, is_new] = own_files_.try_emplace(file);
  if (is_new) place->second = !file.empty() && !is_installed(file);
  return place->second;
}

void Stacks::name_native_frames(std::span<const recorder::Id> ids) {
  std::map<recorder::Id, std::set<std::uint64_t>> unnamed;
  for (const recorder::Id id : ids) {
    if (stacks_.contains(id)) continue;
    for (const recorder::Frame& frame : log_.frames(id)) {
      if (frame.function == 0 && !native_.contains({frame.file, frame.position})) {
        unnamed[frame.file].insert(frame.position);
      }
    }
  }
  for (const auto& [file, addresses] : unnamed) {
    const std::string path(log_.text(file));
    const bool is_own = is_own_file(path) && !is_launchbenchs(path);
    for (const auto& [address, levels] : look_up_symbols(path, addresses, is_own)) {
      for (const Symbol& symbol : levels) {
        native_[{file, address}].push_back(locate(symbol, path, address, is_own));
      }
    }
  }
}

const Location* Stacks::locate(const Symbol& symbol, const std::string& path, std::uint64_t address,
                               bool is_own) {
  // A static runtime's inner functions have no names.
  const bool is_users = is_own && !symbol.function.empty() &&
                        !is_library_function(symbol.function) &&
                        (symbol.file.empty() || is_own_file(symbol.file));
  return keep({symbol.file.empty() ? path : symbol.file, symbol.line,
               symbol.function.empty() ? fmt::format("{:#x}", address) : symbol.function, is_users,
               true});
}

Stack Stacks::build(recorder::Id id) {
  Stack stack;
  for (const recorder::Frame& frame : log_.frames(id)) {
    if (frame.function == 0) {
      const auto& levels = native_[{frame.file, frame.position}];
      stack.frames.insert(stack.frames.end(), levels.begin(), levels.end());
    } else if (const std::string file(log_.text(frame.file)); !is_launchbenchs(file)) {
      stack.frames.push_back(keep({file, static_cast<int>(frame.position),
                                   std::string(log_.text(frame.function)), is_own_file(file)}));
    }
  }
  if (stack.frames.empty()) stack.frames.push_back(keep({.file = "<unknown>", .function = ""}));
  const auto begin = stack.frames.begin();
  const auto backward =
      std::ranges::find_if(stack.frames.rbegin(), stack.frames.rend(), begins_a_backward_pass);
  for (auto frame = backward.base(); frame != stack.frames.end(); ++frame) {
    if (!(*frame)->is_own || (frame != begin && is_a_kernels_host_side(**frame, *frame[-1])))
      continue;
    if (is_generated(**frame) && stack.frames.back()->file != "<string>") continue;  // not by -c
    stack.own_index = static_cast<std::size_t>(frame - begin);
    break;
  }
  return stack;
}

void Stacks::prepare(std::span<const recorder::Id> ids) {
  name_native_frames(ids);
  for (const recorder::Id id : ids) {
    if (!stacks_.contains(id)) stacks_.emplace(id, build(id));
  }
}

const Stack& Stacks::operator[](recorder::Id id) {
  if (const auto found = stacks_.find(id); found != stacks_.end()) return found->second;
  prepare({&id, 1});
  return stacks_.at(id);
}

bool Stacks::is_an_allocators(const Record& poll) {
  if (!is_query(poll.kind)) return false;
  // Any further out would be the interpreter's, or the program's.
  const auto& frames = (*this)[poll.shape].frames;
  return std::any_of(
      frames.begin(), frames.begin() + std::min<std::ptrdiff_t>(10, std::ssize(frames)),
      [](const Location* frame) { return !frame->is_own && has(frame->function, "Allocator"); });
}

std::string source_line(const Location& location) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(location.file, error)) return "";
  std::ifstream file(location.file);
  std::string line;
  for (int number = 0; number < location.line; ++number) {
    if (!std::getline(file, line)) return "";
  }
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line.erase(0, line.find_first_not_of(" \t"));
}

}  // namespace launchbench
