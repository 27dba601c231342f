#include "app/watch/unwatchable.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "app/console/messages.hpp"
#include "os/producers.hpp"
#include "os/subprocess.hpp"
#include "os/system.hpp"
#include "recorder/api.hpp"

namespace launchbench {
namespace {

// A program that names no dynamic loader.
bool is_static(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  ElfW(Ehdr) header{};
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    file.read(reinterpret_cast<char*>(&segment), sizeof segment);
    if (segment.p_type == PT_INTERP) return false;
  }
  return true;
}

std::optional<std::string> obstacle_in(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  if (((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
      ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
      (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0)) {
    return "it is setuid or setgid, or has capabilities, so Linux loads no recorder into it";
  }
  if (is_static(path)) return "it is statically linked, so Linux loads no recorder into it";
  return std::nullopt;
}

}  // namespace

Unwatchable::Unwatchable(const std::string& executable, int pid) : pid_(pid) {
  const std::string path = find_on_path(executable).value_or(executable);
  if (const auto cause = obstacle_in(path)) {
    tell(executable, *cause);
    std::error_code error;
    settled_[pid] = std::filesystem::canonical(path, error);
  }
}

void Unwatchable::tell(const std::string& program, const std::string& cause) {
  has_found_one_ = true;
  say(fmt::format("{} can't be watched: {}", program, cause));
}

void Unwatchable::look_among_descendants() {
  const auto now = Clock::now();
  if (now < due_) return;
  due_ = now + std::min<Clock::duration>((now - start_) / 8, std::chrono::seconds(5));
  std::vector<int> processes = descendants_of(pid_);
  processes.push_back(pid_);
  std::erase_if(settled_,
                [&](const auto& each) { return std::ranges::count(processes, each.first) == 0; });
  for (const int pid : processes) {
    std::error_code error;
    const auto executable = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), error);
    // launchbench's own measurements leave the recorder on purpose.
    if (error || settled_[pid] == executable ||
        executable.filename().string().starts_with("launchbench")) {
      continue;
    }
    std::ostringstream maps;
    maps << std::ifstream(fmt::format("/proc/{}/maps", pid)).rdbuf();
    if (maps.view().find(recorder::preloaded_file) != std::string::npos) {
      settled_[pid] = executable;
    } else if (maps.view().find("/libcuda.so") != std::string::npos) {
      settled_[pid] = executable;
      tell(fmt::format("{} (process {})", executable.filename().string(), pid),
           obstacle_in(executable)
               .value_or(
                   fmt::format("its environment was cleared. It needs LD_PRELOAD and {} passed on",
                               recorder::watcher_variable)));
    }
  }
}

std::string Unwatchable::explain_no_work(bool any_reached_the_driver, bool has_a_window,
                                         bool has_failed) const {
  std::string text = "no GPU work was seen";
  if (has_a_window) text += " in the time that --skip and --for allow";
  text += ", so no file was written";
  if (any_reached_the_driver) return text;
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    text += ". There is no driver: the NVIDIA driver's libcuda.so.1 was not found";
  } else if (!has_found_one_ && !has_failed) {
    text +=
        ". If there was some, it came from a program that can't be watched: one that is "
        "statically linked or setuid, or that was started with its environment cleared";
  }
  return text;
}

}  // namespace launchbench
