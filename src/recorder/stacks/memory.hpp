// Two ways to read the interpreter's memory.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "recorder/process.hpp"

namespace launchbench::recorder {

// For the calling thread's own frames, which stand still while it is in the driver.
struct DirectMemory {
  static constexpr bool is_direct = true;

  template <class T>
  T read(Word address) {
    T value;
    memcpy(&value, as_pointer<void>(address), sizeof value);
    return value;
  }
  static bool has_failed() { return false; }
};

// For another thread's, which may be freed at any moment. The kernel does the reading, so a bad
// address gives zeros and no fault.
class GuardedMemory {
 public:
  static constexpr bool is_direct = false;

  // The value must be aligned.
  template <class T>
  T read(Word address) {
    T value{};
    const Word base = address / block_size * block_size;
    Block& block = blocks_[(address / block_size) % blocks_.size()];
    if (address % sizeof(T) != 0 || (block.base != base && !fetch(block, base))) {
      has_failed_ = true;
    } else {
      memcpy(&value, block.bytes.data() + (address - base), sizeof value);
    }
    return value;
  }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  static constexpr Word block_size = 1024;
  struct Block {  // NOLINT(*-member-init)
    Word base = 1;
    std::array<char, block_size> bytes;
  };

  bool fetch(Block& block, Word base) const {
    const iovec to{block.bytes.data(), block_size};
    const iovec from{as_pointer<void>(base), block_size};
    const bool was_read =
        std::cmp_equal(process_vm_readv(process_, &to, 1, &from, 1, 0), block_size);
    if (!was_read && errno != EFAULT) process.report(trouble::no_other_threads);
    block.base = was_read ? base : 1;
    return was_read;
  }

  std::array<Block, 8> blocks_;
  pid_t process_ = getpid();
  bool has_failed_ = false;
};

}  // namespace launchbench::recorder
