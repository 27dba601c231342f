#include "watch/output/classes.hpp"

#include <filesystem>
#include <fstream>
#include <ranges>
#include <span>

namespace launchbench::watch {
namespace {

// The class that the last of these lines lies in, by their indentation. Empty if there is none.
std::string class_around(std::span<const std::string> lines) {
  std::size_t depth = std::string::npos;
  for (const std::string& line : std::views::reverse(lines)) {
    const std::size_t indent = line.find_first_not_of(" \t");
    if (indent >= depth) continue;
    const std::string_view text = std::string_view(line).substr(indent);
    // Any other line may be part of a string, or of a list of parameters.
    if (text.starts_with("def ") || text.starts_with("async def ")) depth = indent;
    if (depth != std::string::npos && text.starts_with("class ")) {
      return std::string(text.substr(6, text.find_first_of("(:[") - 6));
    }
  }
  return "";
}

}  // namespace

const std::vector<std::string>& Classes::lines_of(const std::string& file) {
  const auto [place, is_new] = files_.try_emplace(file);
  if (std::error_code error; is_new && std::filesystem::is_regular_file(file, error)) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) place->second.push_back(line);
  }
  return place->second;
}

const std::string& Classes::function_of(const Location& frame) {
  const auto [place, is_new] = names_.try_emplace(&frame, frame.function);
  if (!is_new || frame.is_native || frame.function.starts_with('<')) return place->second;
  const std::vector<std::string>& lines = lines_of(frame.file);
  if (frame.line < 0 || frame.line > std::ssize(lines)) return place->second;
  const std::string name =
      class_around(std::span(lines).first(static_cast<std::size_t>(frame.line)));
  if (!name.empty()) place->second = name + "." + frame.function;
  return place->second;
}

}  // namespace launchbench::watch
