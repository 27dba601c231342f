// Every call hashes the addresses in its frames. Names and lines are read only for a new hash.
#include "recorder/stacks/python_frames.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "recorder/stacks/log.hpp"
#include "recorder/stacks/memory.hpp"

namespace launchbench::recorder {
namespace {

struct Running {
  Word code;
  Word instruction;
};

template <class Memory>
class Interpreter {
 public:
  Id stack_of(Word state) {
    std::array<Running, most_frames> running;  // NOLINT(*-member-init)
    std::size_t count = 0;
    Word hash = 0;
    for_each_frame(state, [&](Word code, Word instruction) {
      running[count++] = {code, instruction};
      hash = (std::rotl(hash, 13) ^ code ^ (instruction << 20U) ^ fingerprint(code)) * 0x2545'f491U;
    });
    if (count == 0 || memory_.has_failed()) return 0;
    hash = mix(hash, 4);
    const Id known = recall(hash);
    return known != 0 ? known : remember(hash, name_frames({running.data(), count}));
  }

  // Each frame gives the next one's address, so their cache misses would come one after another.
  // Most lie where they did at the last call, and are fetched together.
  void hash_addresses(Word state, Word hash, RecentFrames& recent) {
    const Word code = at_.code;
    const Word instruction = at_.instruction;
    const Word previous = at_.previous;
    for (const Word frame : std::span(recent.addresses).first(recent.count)) {
      __builtin_prefetch(as_pointer<void>(frame + previous));
      __builtin_prefetch(as_pointer<void>(frame + instruction));
    }
    std::size_t depth = 0;
    for (Word frame = innermost(state); frame != 0 && depth < most_frames; ++depth) {
      recent.addresses[depth % recent.addresses.size()] = frame;
      // In 3.10 the instruction has 32 bits, and the shift drops the rest.
      hash = (std::rotl(hash, 13) ^ word(frame + code) ^ (word(frame + instruction) << 32U)) *
             0x2545'f491U;
      frame = word(frame + previous);
    }
    recent.count = std::min(depth, recent.addresses.size());
    recent.hash = mix(hash, 6);
  }

 private:
  Word word(Word address) { return memory_.template read<Word>(address); }
  int integer(Word address) { return memory_.template read<std::int32_t>(address); }
  unsigned byte(Word address) { return memory_.template read<std::uint8_t>(address); }

  // In the code object's own instructions.
  Word instruction_of(Word frame, Word code) {
    if (at_.minor == 10) return static_cast<Word>(std::max(0, integer(frame + at_.instruction)));
    const Word instruction = word(frame + at_.instruction);
    const Word index = at_.copies != 0 ? static_cast<Word>(integer(frame + at_.copy_index)) : 0;
    if (index == 0) return instruction;
    const Word copy = word(word(code + at_.copies) + ((1 + index) * sizeof(Word)));
    return instruction - copy + code + at_.instructions;
  }

  Word innermost(Word state) {
    const Word frame = word(state + at_.frame);
    const bool is_indirect = (at_.minor == 11 || at_.minor == 12) && frame != 0;
    return is_indirect ? word(frame + at_.inner_frame) : frame;
  }

  template <class Visit>
  void for_each_frame(Word state, Visit visit) {
    Word frame = innermost(state);
    for (std::size_t depth = 0; frame != 0 && depth < most_frames; ++depth) {
      constexpr unsigned first_owner_in_c = 3;
      constexpr Word tag_bits = 3;
      if (at_.owner == 0 || byte(frame + at_.owner) < first_owner_in_c) {
        const Word code = word(frame + at_.code) & ~tag_bits;
        visit(code, instruction_of(frame, code));
      }
      frame = word(frame + at_.previous);
    }
  }

  // A code object can be freed, and another made in its place, as for each cell of a notebook.
  Word fingerprint(Word code) {
    if (!Memory::is_direct || word(code + at_.type) != python.code_type) return 0;
    const Word file = word(code + at_.file);
    const Word lines = word(code + at_.line_table);
    // The word before a text's characters is its own too, so this is safe for a short one.
    const Word file_end = word(file + at_.ascii_data + word(file + at_.length) - sizeof(Word));
    return std::rotl(file_end, 7) + std::rotl(word(code + at_.name), 29) +
           (word(lines + at_.length) << 48U) + static_cast<Word>(integer(code + at_.first_line));
  }

  // From 3.13, a warm call of a class goes through code whose name and file are both "__init__".
  bool is_a_constructors_stub(Word code) {
    return at_.minor >= 13 && word(code + at_.file) == word(code + at_.name);
  }

  [[gnu::noinline]] Id name_frames(std::span<const Running> running) {
    std::array<Frame, most_frames> frames;  // NOLINT(*-member-init)
    std::size_t count = 0;
    for (const auto [code, instruction] : running) {
      if (word(code + at_.type) != python.code_type || is_a_constructors_stub(code)) continue;
      frames[count++] = name_frame(code, instruction);
    }
    return memory_.has_failed() ? 0 : intern_stack({frames.data(), count});
  }

  // Stacks share most of their frames.
  Frame name_frame(Word code, Word instruction) {
    const Word hash = mix(mix(mix(7, code), instruction), fingerprint(code));
    Frame frame{};
    if (const Id known = recall(hash)) {
      memcpy(&frame, &process.shared().log[known + 1], sizeof frame);
      return frame;
    }
    frame = {.file = text(word(code + at_.file)),
             .function = text(word(code + at_.name)),
             .position = static_cast<Word>(std::max(0, line_of(code, instruction)))};
    if (!memory_.has_failed()) remember(hash, intern(&frame, sizeof frame));
    return frame;
  }

  // As UTF-8. A byte that the file system's encoding could not decode becomes that byte again.
  Id text(Word object) {
    const unsigned state = byte(object + at_.text_state) >> at_.width_bit;
    const Word width = state & 7U;
    const bool is_compact = (state & 8U) != 0;
    const bool is_ascii = (state & 16U) != 0;
    const Word more_words = at_.minor < 12 ? 3 : 2;
    const Word data = object + at_.ascii_data + (is_ascii ? 0 : more_words * sizeof(Word));
    const Word length = is_compact ? std::min<Word>(word(object + at_.length), 1024) : 0;
    std::array<unsigned char, 4096> bytes;  // NOLINT(*-member-init)
    std::size_t size = 0;
    for (Word i = 0; i < length && width <= 4 && !memory_.has_failed(); ++i) {
      unsigned letter = 0;
      for (Word part = 0; part < width; ++part)
        letter |= byte(data + (i * width) + part) << (8 * part);
      if (letter < 0x80 || (letter & ~0x7FU) == 0xDC80) {
        bytes[size++] = static_cast<unsigned char>(letter);
        continue;
      }
      unsigned rest = 1 + (letter >= 0x800 ? 1U : 0U) + (letter >= 0x10000 ? 1U : 0U);
      bytes[size++] = static_cast<unsigned char>((0xFF80U >> rest) | (letter >> (6 * rest)));
      while (rest-- > 0)
        bytes[size++] = static_cast<unsigned char>(0x80U | ((letter >> (6 * rest)) & 63U));
    }
    return memory_.has_failed() ? 0 : intern(bytes.data(), size);
  }

  int line_of(Word code, Word instruction) {
    const Word table = word(code + at_.line_table);
    const Word begin = table + at_.bytes_data;
    const Word end = begin + std::min<Word>(word(table + at_.length), 1U << 22U);
    const int first = integer(code + at_.first_line);
    if (at_.minor == 10) return line_in_pairs(begin, end, first, 2 * instruction);
    const Word start = code + at_.instructions;
    return instruction < start ? first
                               : line_in_entries(begin, end, first, (instruction - start) / 2);
  }

  // Python 3.10: each pair of bytes covers some bytes of code, and changes the line.
  int line_in_pairs(Word at, Word end, int line, Word offset) {
    for (Word covered = 0; at < end && covered <= offset && !memory_.has_failed(); at += 2) {
      const int change = static_cast<std::int8_t>(byte(at + 1));  // NOLINT(*-signed-char-misuse)
      if (change != -128) line += change;
      covered += byte(at);
    }
    return line;
  }

  // Later: an entry begins with a byte whose top bit is set, which has its form and its length.
  int line_in_entries(Word at, Word end, int line, Word index) {
    for (Word covered = 0; at < end && covered <= index && !memory_.has_failed();) {
      const unsigned head = byte(at++);
      const unsigned form = (head >> 3U) & 15U;
      covered += (head & 7U) + 1;
      if (form >= 10 && form <= 12) line += static_cast<int>(form) - 10;
      if (form == 13 || form == 14) line += signed_number(at);
      while (at < end && (byte(at) & 128U) == 0 && !memory_.has_failed()) ++at;
    }
    return line;
  }

  int signed_number(Word at) {
    unsigned value = 0;
    for (unsigned shift = 0, part = 64; (part & 64U) != 0 && shift < 30; shift += 6) {
      part = byte(at++);
      value |= (part & 63U) << shift;
    }
    return static_cast<int>(value >> 1U) * ((value & 1U) != 0 ? -1 : 1);
  }

  const PythonLayout& at_ = python.layout;
  Memory memory_;
};

}  // namespace

[[gnu::noinline]] Id own_python_stack(Word state) {
  return state != 0 ? Interpreter<DirectMemory>().stack_of(state) : 0;
}

Id recent_python_stack(Word state, Word period, RecentFrames& recent) {
  if (state == 0) [[unlikely]]
    return 0;
  Interpreter<DirectMemory>().hash_addresses(state, period, recent);
  if (recent.count == 0) [[unlikely]]
    return 0;
  if (const Id known = recall(recent.hash)) [[likely]]
    return known;
  return remember(recent.hash, own_python_stack(state));
}

[[gnu::noinline]] Id other_python_stack(Word state) {
  if (state == 0) return 0;
  Interpreter<GuardedMemory> interpreter;
  return interpreter.stack_of(state);
}

bool is_collecting(Word state) {
  if (state == 0) return false;
  GuardedMemory memory;
  const Word interpreter = memory.read<Word>(state + python.layout.interpreter);
  return memory.read<std::int32_t>(interpreter + python.layout.collecting) == 1;
}

}  // namespace launchbench::recorder
