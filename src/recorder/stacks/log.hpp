// Writes each different text and stack once, into the shared memory. It takes no lock.
#pragma once

#include <cstddef>
#include <span>

#include "recorder/process.hpp"

namespace launchbench::recorder {

inline constexpr std::size_t most_frames = 200;

// 0 if the log is full.
Id intern(const void* bytes, std::size_t size);
Id intern_text(const char* text);
inline Id intern_stack(std::span<const Frame> frames) {
  return frames.empty() ? 0 : intern(frames.data(), frames.size_bytes());
}

// Neither may be 0.
Id join_stacks(Id inner, Id outer);

// What a hash of a stack's addresses was last found to stand for, or 0. It may forget.
Id recall(Word hash);
// Brings what recall() will read into the cache. The hash's low half is enough.
void prefetch_recall(Word hash);
Id remember(Word hash, Id id);
// Code may have been freed since, and other code put in its place.
void forget_addresses();

}  // namespace launchbench::recorder
