// This process's memory as Linux describes it, so that it can be read and changed without a fault.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "recorder/process.hpp"

namespace launchbench::recorder {

class Mappings {
 public:
  Mappings();
  ~Mappings();
  Mappings(const Mappings&) = delete;
  Mappings& operator=(const Mappings&) = delete;

  // Also where the memory is read-only.
  bool write(Word* word, Word value) const;

  // Only a page that the process has written to can hold an address. Most of a CUDA library's data
  // has not been, and reading it would bring it in from the disk.
  template <class Visit>
  void for_each_written_page(Word begin, Word end, Visit visit) const {
    begin = (begin + 7) & ~Word{7};
    for (Word page = begin / page_size_; page * page_size_ < end;) {
      const Batch written = written_pages(page);
      for (std::size_t i = 0; i < written.size() && page * page_size_ < end; ++i, ++page) {
        const Word first = std::max(begin, page * page_size_);
        if (!written[i] || !is_readable(first)) continue;
        const Word bytes = std::min(end, (page + 1) * page_size_) - first;
        visit(std::span(as_pointer<Word>(first), bytes / sizeof(Word)));
      }
    }
  }

  // Gives copies of its parts, since another thread may shrink it meanwhile.
  template <class Visit>
  void for_each_part_of_the_heap(Visit visit) const {
    for (const Mapping& mapping : std::span(mappings_, count_)) {
      for (Word at = mapping.begin; mapping.is_heap && at < mapping.end; at += sizeof(Copy)) {
        visit(copy(at, std::min<Word>(sizeof(Copy), mapping.end - at)));
      }
    }
  }

 private:
  using Copy = std::array<Word, 1U << 15U>;
  using Batch = std::array<bool, 512>;
  struct Mapping {
    Word begin;
    Word end;
    int protection;
    bool is_heap;
  };
  static constexpr std::size_t most = 1U << 20U;

  [[nodiscard]] int protection_at(Word address) const;
  [[nodiscard]] bool is_readable(Word address) const;
  [[nodiscard]] Batch written_pages(Word first) const;
  [[nodiscard]] std::span<const Word> copy(Word address, Word bytes) const;

  Word page_size_;
  int page_map_;
  Mapping* mappings_;
  Copy* copy_ = static_cast<Copy*>(map_zeros(sizeof(Copy)));
  std::size_t count_ = 0;
};

}  // namespace launchbench::recorder
