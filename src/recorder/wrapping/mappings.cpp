#include "recorder/wrapping/mappings.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace launchbench::recorder {
namespace {

// Where malloc keeps small things. The first thread's are named, and another's are known by their
// alignment.
bool is_heap(Word begin, Word end, const char* description) {
  constexpr Word arena_size = 64U << 20U;
  const bool is_anonymous = strpbrk(description, "/[") == nullptr;
  return strncmp(description, "rw-p", 4) == 0 &&
         (is_anonymous ? begin % arena_size == 0 && end - begin <= arena_size
                       : strstr(description, " [heap]\n") != nullptr);
}

}  // namespace

Mappings::Mappings()
    : page_size_(static_cast<Word>(sysconf(_SC_PAGESIZE))),
      page_map_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)),
      mappings_(static_cast<Mapping*>(map_zeros(most * sizeof(Mapping)))) {
  // Some sandboxes and emulators have no such map, or one of other addresses.
  if (!written_pages(as_word(this) / page_size_)[0]) {
    close(page_map_);
    page_map_ = -1;
  }
  FILE* maps = mappings_ != nullptr ? fopen("/proc/self/maps", "re") : nullptr;
  if (maps == nullptr) return;
  char* line = nullptr;
  for (std::size_t size = 0; count_ < most && getline(&line, &size, maps) > 0;) {
    char* rest = nullptr;
    const Word begin = strtoul(line, &rest, 16);
    const Word end = strtoul(rest + 1, &rest, 16);
    mappings_[count_++] = {begin, end,
                           (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) |
                               (rest[3] == 'x' ? PROT_EXEC : 0),
                           is_heap(begin, end, rest + 1)};
  }
  free(line);
  fclose(maps);
}

Mappings::~Mappings() {
  if (page_map_ >= 0) close(page_map_);
  if (mappings_ != nullptr) munmap(mappings_, most * sizeof(Mapping));
  if (copy_ != nullptr) munmap(copy_, sizeof(Copy));
}

std::span<const Word> Mappings::copy(Word address, Word bytes) const {
  const iovec to{copy_, bytes};
  const iovec from{as_pointer<void>(address), bytes};
  const ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  if (copied <= 0) return {};
  return std::span(*copy_).first(static_cast<std::size_t>(copied) / sizeof(Word));
}

int Mappings::protection_at(Word address) const {
  const std::span all(mappings_, count_);
  const auto found = std::ranges::upper_bound(all, address, {}, &Mapping::end);
  return found != all.end() && found->begin <= address ? found->protection : PROT_NONE;
}

bool Mappings::is_readable(Word address) const { return (protection_at(address) & PROT_READ) != 0; }

bool Mappings::write(Word* word, Word value) const {
  const int protection = protection_at(as_word(word));
  void* page = as_pointer<void>(as_word(word) / page_size_ * page_size_);
  const bool is_locked = (protection & PROT_WRITE) == 0;
  if (protection == PROT_NONE ||
      (is_locked && mprotect(page, page_size_, protection | PROT_WRITE) != 0)) {
    return false;
  }
  std::atomic_ref(*word).store(value);
  if (is_locked) mprotect(page, page_size_, protection);
  return true;
}

Mappings::Batch Mappings::written_pages(Word first) const {
  std::array<Word, std::tuple_size_v<Batch>> entries{};
  const ssize_t bytes =
      pread(page_map_, entries.data(), sizeof entries, static_cast<off_t>(first * sizeof(Word)));
  Batch written{};
  for (std::size_t i = 0; i < written.size(); ++i) {
    const bool is_known = std::cmp_greater(bytes, i * sizeof(Word));
    const bool is_present_or_swapped = (entries[i] >> 62U) != 0;
    const bool is_the_files = ((entries[i] >> 61U) & 1U) != 0;
    written[i] = !is_known || (is_present_or_swapped && !is_the_files);
  }
  return written;
}

}  // namespace launchbench::recorder
