#include "os/subprocess.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

namespace launchbench {
namespace {

[[noreturn]] void throw_errno(const char* action) {
  throw std::system_error(errno, std::generic_category(), action);
}

std::vector<std::string> changed_environment(const Subprocess::Launch& launch) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!launch.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : launch.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

pid_t spawn(const Subprocess::Launch& launch) {
  auto arguments = launch.arguments;
  auto environment = changed_environment(launch);
  const auto argv = pointers_to(arguments);
  const auto envp = pointers_to(environment);
  const pid_t parent = getpid();
  // Not posix_spawn, which can't ask for the signal on the parent's death.
  const pid_t pid = fork();
  if (pid < 0) throw_errno("starting a child process");
  if (pid > 0) return pid;

  // Only async-signal-safe calls from here on.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (const auto& [theirs, ours] : launch.descriptors) dup2(ours, theirs);
  execve(launch.executable.c_str(), argv.data(), envp.data());
  write_all(STDERR_FILENO, "the program could not be executed\n");
  _exit(127);
}

}  // namespace

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Subprocess::Subprocess(const Launch& launch) : pid_(spawn(launch)) {}

Subprocess::~Subprocess() {
  if (status_) return;
  signal(SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> Subprocess::poll() {
  if (status_) return status_;
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, WNOHANG);
  if (ended < 0) throw_errno("waiting for a child process");
  if (ended == pid_) status_ = status;
  return status_;
}

void Subprocess::signal(int number) const {
  if (!status_) kill(pid_, number);
}

Capture::Capture() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("making a pipe");
  read_ = Descriptor(ends[0]);
  fcntl(read_.get(), F_SETFL, O_NONBLOCK);
  // Moved clear of the numbers that the child's descriptors take.
  const Descriptor low(ends[1]);
  write_ = Descriptor(fcntl(low.get(), F_DUPFD_CLOEXEC, 10));
  if (!write_) throw_errno("making a pipe");
}

void Capture::collect() {
  constexpr std::size_t most = 256U << 20U;  // a child that floods then blocks, and times out
  std::array<char, 65536> buffer{};
  while (text_.size() < most) {
    const ssize_t count = read(read_.get(), buffer.data(), buffer.size());
    if (count <= 0) return;
    text_.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace launchbench
