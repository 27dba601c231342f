// A program with no dynamic loader, which exits with 9. Some systems have no static C library.
#include <sys/syscall.h>

extern "C" [[noreturn]] void start() {
#ifdef __x86_64__
  asm volatile("syscall" : : "a"(SYS_exit), "D"(9));
#else
  asm volatile("mov x8, %0; mov x0, 9; svc 0" : : "i"(SYS_exit));
#endif
  __builtin_unreachable();
}
