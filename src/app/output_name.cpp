#include "app/output_name.hpp"

#include <array>
#include <cctype>
#include <ctime>
#include <map>

#include "core/errors.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

// "NVIDIA H100 80GB HBM3" is "nvidia-h100-80gb-hbm3".
std::string slug(const std::string& text) {
  std::string result;
  for (const char character : text) {
    const auto letter = static_cast<unsigned char>(character);
    if (std::isalnum(letter) != 0) {
      result += static_cast<char>(std::tolower(letter));
    } else if (!result.empty() && result.back() != '-') {
      result += '-';
    }
  }
  if (result.ends_with('-')) result.pop_back();
  return result;
}

std::string utc_time(std::time_t now) {
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts))};
}

}  // namespace

std::string expand_output_name(const std::string& pattern, const Gpu& gpu, int rank,
                               std::time_t time) {
  const std::map<std::string, std::string> values{{"{host}", host_name()},
                                                  {"{gpu}", std::to_string(gpu.index)},
                                                  {"{model}", slug(gpu.name)},
                                                  {"{rank}", std::to_string(rank)},
                                                  {"{time}", utc_time(time)}};
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::size_t close = pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", i + 1);
    if (pattern[i] != '{' || close == std::string::npos || pattern[close] != '}') {
      name += pattern[i];
      continue;
    }
    const std::string placeholder = pattern.substr(i, close + 1 - i);
    if (!values.contains(placeholder)) {
      throw UsageError("the result file's name has the unknown placeholder " + placeholder +
                       ". Use {host}, {gpu}, {model}, {rank} or {time}");
    }
    name += values.at(placeholder);
    i = close;
  }
  return name;
}

}  // namespace launchbench
