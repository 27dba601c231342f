#include "app/watch/environment.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <regex>
#include <system_error>

#include "app/console/messages.hpp"
#include "os/subprocess.hpp"
#include "os/system.hpp"
#include "recorder/api.hpp"

namespace launchbench {
namespace {

std::string value_of(const char* variable) { return environment_variable(variable).value_or(""); }

std::string with_colon(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ":") + second;
}

// An outer watcher's recorder is left out.
std::string users_preloads() {
  const std::string all = value_of("LD_PRELOAD");
  const std::regex name("[^ :]+");
  std::string kept;
  for (std::sregex_iterator each(all.begin(), all.end(), name), end; each != end; ++each) {
    if (!each->str().ends_with(recorder::preloaded_file)) kept = with_colon(kept, each->str());
  }
  return kept;
}

bool has_own_nvtx_tool() {
  const std::string tool = value_of("NVTX_INJECTION64_PATH");
  return !tool.empty() && !tool.ends_with(recorder::preloaded_file);
}

}  // namespace

std::map<std::string, std::string> environment_for_watching(const std::string& socket_name) {
  const std::string folder = own_executable().parent_path();
  const std::string path = folder + "/" + recorder::preloaded_file;
  if (access(path.c_str(), R_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "watching needs " + path);
  }
  if (folder.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(fmt::format(
        "Linux can't preload {}, because its path holds : or ;. Move launchbench", path));
  }
  // AddressSanitizer refuses to start behind a preloaded library, unless it is told not to check.
  std::map<std::string, std::string> changes{
      {recorder::watcher_variable, socket_name},
      {"ASAN_OPTIONS", with_colon("verify_asan_link_order=0", value_of("ASAN_OPTIONS"))}};
  if (!has_own_nvtx_tool()) changes["NVTX_INJECTION64_PATH"] = path;
  // LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
  const bool has_space = folder.find(' ') != std::string::npos;
  changes["LD_PRELOAD"] = with_colon(users_preloads(), has_space ? recorder::preloaded_file : path);
  if (has_space) changes["LD_LIBRARY_PATH"] = with_colon(value_of("LD_LIBRARY_PATH"), folder);
  return changes;
}

void restart_if_watched(std::vector<std::string> command) {
  if (!environment_variable(recorder::watcher_variable) ||
      dlsym(RTLD_DEFAULT, recorder::preloaded_api) == nullptr) {
    return;
  }
  say("note: launchbench's own measurements are not watched, since that would slow them");
  unsetenv(recorder::watcher_variable);
  setenv("LD_PRELOAD", users_preloads().c_str(), 1);
  if (!has_own_nvtx_tool()) unsetenv("NVTX_INJECTION64_PATH");
  execv(own_executable().c_str(), pointers_to(command).data());
  throw std::system_error(errno, std::generic_category(), "can't restart without the recorder");
}

}  // namespace launchbench
