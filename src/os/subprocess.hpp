// A child process that can't outlive this one.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"

namespace launchbench {

std::filesystem::path own_executable();

// As exec takes them, with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& texts);

class Subprocess {
 public:
  struct Launch {
    std::filesystem::path executable;
    std::vector<std::string> arguments;                               // from argv[0]
    std::map<std::string, std::optional<std::string>> environment{};  // changes to this one's
    std::map<int, int> descriptors{};  // the child's number, and ours, which must be above it
  };

  // Linux ties the child's life to the calling thread, so call this from one that stays.
  explicit Subprocess(const Launch& launch);
  // Kills a child that is still running, and reaps it.
  ~Subprocess();
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  // The wait status, once it has ended.
  std::optional<int> poll();
  void signal(int number) const;

 private:
  pid_t pid_;
  std::optional<int> status_;
};

// Collects what a child writes to one descriptor.
class Capture {
 public:
  Capture();
  [[nodiscard]] int child_end() const { return write_.get(); }
  // Takes what has arrived, without waiting.
  void collect();
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Descriptor read_;
  Descriptor write_;
  std::string text_;
};

}  // namespace launchbench
