// Unwinding takes microseconds. So it also notes where on the stack each return address lies, and a
// later call at the same depth only checks that they are all still there.
#include "recorder/stacks/native_frames.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>

#include "recorder/stacks/log.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {
namespace {

constexpr std::size_t most_native_frames = 48;

struct KnownStack {
  [[nodiscard]] bool is_current(Word here) const {
    if (top != here) return false;
    // From the innermost out: while they match, so do the frames' sizes, and the next is in reach.
    for (std::size_t i = 0; i < count; ++i) {
      if (*as_pointer<const volatile Word>(places[i]) != values[i]) return false;
    }
    return true;
  }

  Word top;
  Id id;
  std::size_t count;
  std::array<Word, most_native_frames> places;
  std::array<Word, most_native_frames> values;
};

// It is loaded as the C library's backtrace() loads it.
struct Unwinder {
  decltype(&_Unwind_Backtrace) walk;
  decltype(&_Unwind_GetIP) address;
  decltype(&_Unwind_GetCFA) frame;
};
Unwinder unwinder;

void load_unwinder() {
  void* library = dlopen("libgcc_s.so.1", RTLD_LAZY);
  if (library == nullptr) return;
  unwinder = {reinterpret_cast<decltype(Unwinder::walk)>(dlsym(library, "_Unwind_Backtrace")),
              reinterpret_cast<decltype(Unwinder::address)>(dlsym(library, "_Unwind_GetIP")),
              reinterpret_cast<decltype(Unwinder::frame)>(dlsym(library, "_Unwind_GetCFA"))};
}

struct Walk {
  KnownStack& known;
  Word lower;  // where the last frame's callee's part of the stack ended
  bool is_outside = false;
  bool can_be_checked = true;
  std::array<Word, most_native_frames> addresses{};
};

// Where in that frame the return address lies, or 0 if that is not certain.
Word place_of(Word address, Word lower, Word upper) {
  if (upper == lower || upper - lower > (1U << 20U)) return 0;  // a jump to another stack
#ifdef __x86_64__
  lower = upper - sizeof(Word);
#endif
  // On Arm it may lie anywhere, beside stale copies of itself, and be signed in its top bits.
  const auto is_it = [&](Word word) { return ((word ^ address) << 16U) == 0; };
  const std::span frame(as_pointer<Word>(lower), as_pointer<Word>(upper));
  const bool is_certain = std::ranges::count_if(frame, is_it) == 1;
  return is_certain ? as_word(&*std::ranges::find_if(frame, is_it)) : 0;
}

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  const Word address = unwinder.address(context);
  const Word upper = unwinder.frame(context);
  if (address == 0) return _URC_END_OF_STACK;
  if (walk.is_outside) {
    Word place = place_of(address, walk.lower, upper);
    if (place == 0) {
      walk.can_be_checked = false;
      place = walk.known.top;
    }
    const std::size_t i = walk.known.count++;
    walk.known.places[i] = place;
    walk.known.values[i] = *as_pointer<Word>(place);
    walk.addresses[i] = address;
  }
  const Word in_wrappers = address - reinterpret_cast<Word>(&launchbench_wrappers);
  walk.is_outside = walk.is_outside || in_wrappers < (launchbench_slots.size() + 16) * 16;
  walk.lower = upper;
  return walk.known.count < most_native_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

int place_in_file(dl_phdr_info* library, std::size_t /*size*/, void* argument) {
  Frame& frame = *static_cast<Frame*>(argument);
  const Word offset = frame.position - library->dlpi_addr;
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
    std::array<char, 4096> program{};
    const bool is_program = library->dlpi_name[0] == '\0' &&
                            readlink("/proc/self/exe", program.data(), program.size() - 1) > 0;
    frame.file = intern_text(is_program ? program.data() : library->dlpi_name);
    frame.position = offset;
    return 1;
  }
  return 0;
}

Id name_frames(std::span<const Word> addresses) {
  Word hash = 2;
  for (const Word address : addresses) hash = mix(hash, address);
  if (const Id known = recall(hash)) return known;
  std::array<Frame, most_native_frames> frames{};
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    frames[i].position = addresses[i] - 1;  // in the call, and not after it
    dl_iterate_phdr(place_in_file, &frames[i]);
  }
  return remember(hash, intern_stack({frames.data(), addresses.size()}));
}

using KnownStacks = std::array<std::array<KnownStack, 8>, 128>;

}  // namespace

[[gnu::noinline]] Id native_stack(Thread& thread, Word hint) {
  if (thread.native_stacks == nullptr) thread.native_stacks = map_zeros(sizeof(KnownStacks));
  if (thread.native_stacks == nullptr) return 0;
  KnownStacks& sets = *static_cast<KnownStacks*>(thread.native_stacks);
  const Word here = as_word(__builtin_frame_address(0));
  auto& set = sets[mix(mix(3, here), hint) % sets.size()];
  for (const KnownStack& known : set) {
    if (known.is_current(here)) return known.id;
  }

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_unwinder);
  if (unwinder.walk == nullptr) return 0;
  thread.random = mix(thread.random, 1);
  auto* const unused = std::ranges::find(set, Word{0}, &KnownStack::top);
  KnownStack& known = unused != set.end() ? *unused : set[thread.random % set.size()];
  known.top = here;
  known.count = 0;
  Walk walk{.known = known, .lower = here};
  unwinder.walk(add_frame, &walk);
  known.id = name_frames({walk.addresses.data(), known.count});
  if (!walk.can_be_checked || known.count == 0) known.top = 0;
  return known.id;
}

}  // namespace launchbench::recorder
