// The way in for `launchbench watch`. The recorder attaches when the program first reaches for the
// driver: by linking to it, by looking up one of its functions, or by calling cuInit. In a process
// that does none of these, it does nothing.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "recorder/monitor.hpp"
#include "recorder/process.hpp"
#include "recorder/wrapping/attach.hpp"
#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {
namespace {

sockaddr_un watchers_address;
socklen_t address_size;
timespec loaded_at;

// An abstract socket leaves no file behind. Anyone can make one, so its owner is checked.
int connect_to_watcher() {
  const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (link < 0) return -1;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (connect(link, reinterpret_cast<sockaddr*>(&watchers_address), address_size) == 0 &&
      getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()) {
    process.watcher = peer.pid;
    return link;
  }
  close(link);
  return -1;
}

// With no descriptor, it tells the watcher that there will be no records.
bool greet(int link, int descriptor) {
  static Greeting greeting;  // The calling thread's stack may be small.
  greeting = {.start = (loaded_at.tv_sec * 1'000'000'000) + loaded_at.tv_nsec, .command = {}};
  if (const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC); file >= 0) {
    if (read(file, greeting.command.data(), greeting.command.size()) < 0) greeting.command = {};
    close(file);
  }
  iovec data{&greeting, sizeof greeting};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  if (descriptor < 0) message.msg_controllen = 0;
  return sendmsg(link, &message, MSG_NOSIGNAL) > 0;
}

Shared* map_for_watcher(void (*fill)(Shared&)) {
  const int link = connect_to_watcher();
  if (link < 0) return nullptr;
  // Past this limit, growing the memory would send the program a fatal signal.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const int file = limit.rlim_cur >= sizeof(Shared) ? memfd_create("launchbench", MFD_CLOEXEC) : -1;
  void* memory = file >= 0 && ftruncate(file, sizeof(Shared)) == 0
                     ? mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  auto* shared = memory != MAP_FAILED ? static_cast<Shared*>(memory) : nullptr;
  if (shared != nullptr) fill(*shared);
  const bool was_sent = greet(link, shared != nullptr ? file : -1);
  if (shared != nullptr && !was_sent) shared->is_unwanted = true;
  if (file >= 0) close(file);
  close(link);
  return shared;
}

void want_what_the_watcher_does() {
  const char* name = getenv(watcher_variable);
  if (name == nullptr || strlen(name) >= sizeof watchers_address.sun_path) return;
  clock_gettime(CLOCK_MONOTONIC, &loaded_at);
  watchers_address.sun_family = AF_UNIX;
  memcpy(watchers_address.sun_path + 1, name, strlen(name));
  address_size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + strlen(name));
  process.map_for_watcher = map_for_watcher;
  for (const Feature each : {Feature::calls, Feature::stacks, Feature::samples}) want(each, true);
}

void attach_if_driver_is_loaded() {
  const int earlier = errno;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, want_what_the_watcher_does);
  if (process.map_for_watcher != nullptr && find_driver(/*may_load=*/false) &&
      attach(/*may_load=*/false) != nullptr && open_shared() != nullptr) {
    process.report(trouble::not_attached);
  }
  errno = earlier;
}

[[gnu::constructor]] void on_load() { attach_if_driver_is_loaded(); }

[[gnu::destructor]] void on_exit() { collect_samples_now(); }

}  // namespace

extern "C" {

[[gnu::visibility("default")]] const Api* launchbench_recorder_2() { return &own_api; }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] CUresult cuInit(unsigned flags) {
  attach_if_driver_is_loaded();
  if (!find_driver(/*may_load=*/true)) return CUDA_ERROR_NO_DEVICE;
  const auto look_up = reinterpret_cast<void* (*)(void*, const char*)>(real_dlsym());
  return reinterpret_cast<decltype(&cuInit)>(look_up(driver.library, "cuInit"))(flags);
}

// Gives the function that `dlsym` goes on to.
[[gnu::visibility("hidden"), gnu::used]] void* launchbench_before_dlsym(const char* name) {
  // cuDNN's and curl's names begin with these two letters too.
  if (name != nullptr && name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z') {
    attach_if_driver_is_loaded();
  }
  return real_dlsym();
}
}

}  // namespace launchbench::recorder

// It goes on by a jump, since what RTLD_NEXT and RTLD_DEFAULT mean depends on who called.
#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  mov %rsi, %rdi
  call launchbench_before_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#else
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .balign 4
dlsym:
  .cfi_startproc
  hint 34  // bti c
  stp x29, x30, [sp, -32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  stp x0, x1, [sp, 16]
  mov x0, x1
  bl launchbench_before_dlsym
  mov x16, x0
  ldp x0, x1, [sp, 16]
  ldp x29, x30, [sp], 32
  .cfi_restore x29
  .cfi_restore x30
  .cfi_def_cfa_offset 0
  br x16
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#endif
