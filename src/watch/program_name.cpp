#include "watch/program_name.hpp"

#include <filesystem>

namespace launchbench::watch {

std::string program_name(std::span<const std::string> command) {
  if (command.empty()) return "program";
  const auto without_folders = [](const std::filesystem::path& path) -> std::string {
    return (path.has_filename() ? path : path.parent_path()).filename();
  };
  std::string executable = without_folders(command.front());
  if (!executable.starts_with("python")) return executable;
  for (std::size_t i = 1; i < command.size() && command[i] != "-"; ++i) {
    const std::string& word = command[i];
    if (!word.starts_with('-')) return without_folders(word);
    // These four take a value, which is the rest of the word or else the next one.
    const std::size_t at = word.starts_with("--") ? std::string::npos : word.find_first_of("cmWX");
    if (at == std::string::npos) continue;
    std::string value = word.substr(at + 1);
    if (value.empty() && ++i < command.size()) value = command[i];
    if (word[at] == 'm' && !value.empty()) return value;
    if (word[at] == 'c') break;
  }
  return "python";
}

}  // namespace launchbench::watch
