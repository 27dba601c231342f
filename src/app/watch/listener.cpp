#include "app/watch/listener.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstring>
#include <optional>
#include <random>
#include <sstream>
#include <system_error>

namespace launchbench {
namespace {

void map_records(RecordedProcess& process, const Descriptor& memory) {
  using recorder::Shared;
  struct stat status{};
  if (!memory || fstat(memory.get(), &status) != 0) {
    process.failure = "it could not share memory with launchbench. See ulimit -f, -n and -v";
    return;
  }
  process.failure = "it has the recorder of another version of launchbench";
  if (status.st_size != sizeof(Shared)) return;
  void* address =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (address == MAP_FAILED) {
    process.failure = fmt::format("its records could not be mapped ({})", std::strerror(errno));
    return;
  }
  process.shared.reset(static_cast<Shared*>(address));
  if (process.shared->version != Shared::this_version) process.shared.reset();
}

// Empty while it has yet to send.
std::optional<RecordedProcess> read_greeting(int link, int pid) {
  recorder::Greeting greeting{};
  iovec data{&greeting, sizeof greeting};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const ssize_t size = recvmsg(link, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0 && errno == EAGAIN) return std::nullopt;

  RecordedProcess process;
  process.pid = pid;
  if (size <= 0) return process;  // It was killed at that moment.
  process.start = greeting.start;
  std::istringstream words(std::string(greeting.command.begin(), greeting.command.end()));
  for (std::string word; std::getline(words, word, '\0');) {
    if (!word.empty()) process.command.push_back(word);
  }
  int memory = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message);
      header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&memory, CMSG_DATA(header), sizeof memory);
  }
  map_records(process, Descriptor(memory));
  return process;
}

}  // namespace

void StopRecording::operator()(recorder::Shared* shared) const {
  if (shared->version == recorder::Shared::this_version) shared->is_unwanted = true;
  munmap(shared, sizeof *shared);
}

Listener::Listener()
    : name_(fmt::format("launchbench-{}-{:08x}", getpid(), std::random_device()())),
      socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const std::size_t size = name_.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  if (!socket_ ||
      bind(socket_.get(), reinterpret_cast<sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size)) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "can't make the watcher's socket");
  }
}

std::vector<RecordedProcess> Listener::receive(int patience_ms) {
  std::vector<pollfd> links{{socket_.get(), POLLIN, 0}};
  for (const Connection& each : connections_) links.push_back({each.link.get(), POLLIN, 0});
  poll(links.data(), links.size(), patience_ms);
  while (Descriptor link{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == geteuid()) {
      connections_.push_back({std::move(link), peer.pid});
    }
  }
  std::vector<RecordedProcess> processes;
  std::erase_if(connections_, [&](const Connection& each) {
    auto process = read_greeting(each.link.get(), each.pid);
    if (process && (process->shared || !process->failure.empty())) {
      processes.push_back(std::move(*process));
    }
    return process.has_value();
  });
  return processes;
}

}  // namespace launchbench
