#include "recorder/stacks/log.hpp"

#include <algorithm>
#include <cstring>

namespace launchbench::recorder {
namespace {

// An entry of either table is an id under the top bits of its hash.
constexpr Word id_mask = (1U << 24U) - 1;
static_assert(std::tuple_size_v<decltype(Shared::log)> <= id_mask);

struct Tables {
  std::array<std::atomic<Word>, 1U << 19U> by_content;
  std::atomic<std::size_t> words_used;
};
Mapped<Tables> tables;
Mapped<std::array<std::atomic<Word>, 1U << 18U>, Pages::huge> by_addresses;
std::atomic<Word> salt;

Word hash_of(const void* bytes, std::size_t size) {
  Word hash = size;
  for (std::size_t at = 0; at < size; at += sizeof(Word)) {
    Word word = 0;
    memcpy(&word, static_cast<const char*>(bytes) + at, std::min(sizeof word, size - at));
    hash = mix(hash, word);
  }
  return mix(hash, 0);
}

Id append(Tables& own, Shared& shared, const void* bytes, std::size_t size) {
  const std::size_t words = 1 + ((size + 3) / 4);
  const std::size_t at = 1 + own.words_used.fetch_add(words);
  if (at + words > shared.log.size()) return 0;
  shared.log[at] = static_cast<std::uint32_t>(size);
  memcpy(shared.log.data() + at + 1, bytes, size);
  return static_cast<Id>(at);
}

}  // namespace

[[gnu::noinline]] Id intern(const void* bytes, std::size_t size) {
  Tables* own = tables.get();
  if (own == nullptr) return 0;
  Shared& shared = process.shared();
  const Word hash = hash_of(bytes, size);
  Id added = 0;
  for (Word probe = 0; probe < 256; ++probe) {
    std::atomic<Word>& place = own->by_content[(hash + probe) % own->by_content.size()];
    Word entry = place.load(std::memory_order_acquire);
    if (entry == 0) {
      if (added == 0) added = append(*own, shared, bytes, size);
      if (added == 0) break;
      if (place.compare_exchange_strong(entry, (hash & ~id_mask) | added)) return added;
    }
    const auto id = static_cast<Id>(entry & id_mask);
    if ((entry ^ hash) <= id_mask && shared.log[id] == size &&
        memcmp(shared.log.data() + id + 1, bytes, size) == 0) {
      return id;
    }
  }
  process.report(trouble::log_full);
  return 0;
}

Id intern_text(const char* text) { return intern(text, strnlen(text, 4096)); }

[[gnu::noinline]] Id join_stacks(Id inner, Id outer) {
  const Word hash = mix(mix(1, inner), outer);
  if (const Id known = recall(hash)) return known;
  std::array<char, 2 * most_frames * sizeof(Frame)> bytes;  // NOLINT(*-member-init)
  std::size_t size = 0;
  for (const Id part : {inner, outer}) {
    const std::uint32_t* entry = &process.shared().log[part];
    memcpy(bytes.data() + size, entry + 1, *entry);
    size += *entry;
  }
  return remember(hash, intern(bytes.data(), size));
}

void prefetch_recall(Word hash) {
  if (const auto* places = by_addresses.get()) [[likely]] {
    hash ^= salt.load(std::memory_order_relaxed);
    __builtin_prefetch(&(*places)[hash % places->size()]);
  }
}

Id recall(Word hash) {
  const auto* places = by_addresses.get();
  if (places == nullptr) [[unlikely]]
    return 0;
  hash ^= salt.load(std::memory_order_relaxed);
  // Two places, so that two stacks which meet in one don't push each other out for ever.
  for (const Word place : {hash, hash ^ 1U}) {
    const Word entry = (*places)[place % places->size()].load(std::memory_order_acquire);
    if ((entry ^ hash) <= id_mask) [[likely]]
      return static_cast<Id>(entry & id_mask);
  }
  return 0;
}

[[gnu::noinline]] Id remember(Word hash, Id id) {
  if (auto* all = by_addresses.get(); all != nullptr && id != 0) {
    hash ^= salt.load(std::memory_order_relaxed);
    auto& places = *all;
    const Word earlier = places[hash % places.size()].exchange((hash & ~id_mask) | id);
    if (earlier != 0) places[(hash ^ 1U) % places.size()] = earlier;
  }
  return id;
}

void forget_addresses() { salt = mix(salt, 1); }

}  // namespace launchbench::recorder
