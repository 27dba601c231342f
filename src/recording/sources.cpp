#include "recording/sources.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include "os/system.hpp"

namespace launchbench {
namespace {

namespace fs = std::filesystem;

bool begins_with_any(const std::string& text, std::initializer_list<const char*> beginnings) {
  return std::ranges::any_of(beginnings, [&](const char* each) { return text.starts_with(each); });
}

// `pip install --target` makes a folder of any name, but lists what it put there.
std::set<std::string> files_installed_in(const fs::path& folder) {
  std::set<std::string> files;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    if (each->path().extension() != ".dist-info") continue;
    std::ifstream record(each->path() / "RECORD");
    for (std::string line; std::getline(record, line);)
      files.insert(line.substr(0, line.find(',')));
  }
  return files;
}

bool is_listed_above(const fs::path& file) {
  static std::mutex mutex;
  static std::map<fs::path, std::set<std::string>> listed;
  const std::scoped_lock lock(mutex);
  for (fs::path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    const auto [place, is_new] = listed.try_emplace(folder);
    if (is_new) place->second = files_installed_in(folder);
    if (place->second.contains(file.lexically_relative(folder).string())) return true;
  }
  return false;
}

}  // namespace

bool is_installed(const std::string& file) {
  if (begins_with_any(file, {"/usr/lib", "/usr/include", "/usr/local/lib", "/usr/local/include",
                             "/usr/local/cuda", "/lib/", "/lib64/", "/opt/nvidia/"})) {
    return true;
  }
  const std::string cache = environment_variable("TORCHINDUCTOR_CACHE_DIR").value_or("");
  if (!cache.empty() && file.starts_with(cache)) return true;
  const fs::path path(file);
  fs::path folder;
  for (const fs::path& part : path) {
    const std::string name = part.string();
    folder /= part;
    std::error_code error;
    const bool is_standard_library = name.starts_with("python3") && exists(folder / "os.py", error);
    if (name == "site-packages" || name == "dist-packages" || is_standard_library ||
        begins_with_any(name, {"<frozen ", "<shim>", "<eval_with_key>", "torchinductor_",
                               "libcudart.", "libcublas", "libcudnn", "libcufft", "libcusolver",
                               "libcusparse", "libcurand", "libnccl"})) {
      return true;
    }
  }
  return path.is_absolute() && is_listed_above(path);
}

bool is_library_function(const std::string& name) {
  const bool is_cudas = name.size() > 4 && name.starts_with("cuda") &&
                        std::isupper(static_cast<unsigned char>(name[4])) != 0;
  return is_cudas || begins_with_any(name, {"__", "_start", "libcudart", "cudart::", "std::",
                                            "thrust::", "cub::", "cuda::", "launchbench::"});
}

}  // namespace launchbench
