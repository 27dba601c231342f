#include "recorder/wrapping/wrappers.hpp"

#include <algorithm>
#include <cstring>

#include "recorder/calls.hpp"
#include "recorder/usual_stream.hpp"

constinit launchbench::recorder::Slots launchbench_slots{};
static_assert(sizeof launchbench_slots == std::size_t{768} * 32);

// 768 wrappers of 16 bytes. Each puts its slot's address in a scratch register and goes on to the
// common part, which jumps to the driver, or else saves the arguments and calls the function below.
#ifdef __x86_64__
asm(R"(
  .pushsection .text.hot, "ax"
  .balign 16
  .globl launchbench_wrappers
  .hidden launchbench_wrappers
  .type launchbench_wrappers, @function
launchbench_wrappers:
  .cfi_startproc
  .set .Lslot, 0
  .rept 768
  endbr64
  lea launchbench_slots + .Lslot(%rip), %r11
  jmp 1f
  .balign 16
  .set .Lslot, .Lslot + 32
  .endr
1:
  mov launchbench_is_recording(%rip), %eax
  or 8(%r11), %eax
  jnz 2f
  jmp *(%r11)
2:
  sub $104, %rsp
  .cfi_adjust_cfa_offset 104
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  .irp at, 48, 56, 64, 72, 80, 88
  mov \at + 64(%rsp), %rax
  mov %rax, \at(%rsp)
  .endr
  mov %r11, %rdi
  mov %rsp, %rsi
  call launchbench_wrapped_call
  add $104, %rsp
  .cfi_adjust_cfa_offset -104
  ret
  .cfi_endproc
  .size launchbench_wrappers, . - launchbench_wrappers
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .balign 16
  .globl launchbench_wrappers
  .hidden launchbench_wrappers
  .type launchbench_wrappers, %function
launchbench_wrappers:
  .cfi_startproc
  .set .Lslot, 0
  .rept 768
  hint 34  // bti c
  adrp x9, launchbench_slots + .Lslot
  add x9, x9, :lo12:launchbench_slots + .Lslot
  b 1f
  .set .Lslot, .Lslot + 32
  .endr
1:
  adrp x10, launchbench_is_recording
  ldr w10, [x10, :lo12:launchbench_is_recording]
  ldr w11, [x9, 8]
  orr w10, w10, w11
  cbnz w10, 2f
  ldr x16, [x9]
  br x16
2:
  stp x29, x30, [sp, -112]!
  .cfi_def_cfa_offset 112
  .cfi_offset x29, -112
  .cfi_offset x30, -104
  mov x29, sp
  stp x0, x1, [sp, 16]
  stp x2, x3, [sp, 32]
  stp x4, x5, [sp, 48]
  stp x6, x7, [sp, 64]
  ldp x10, x11, [sp, 112]
  stp x10, x11, [sp, 80]
  ldp x10, x11, [sp, 128]
  stp x10, x11, [sp, 96]
  mov x0, x9
  add x1, sp, 16
  bl launchbench_wrapped_call
  ldp x29, x30, [sp], 112
  .cfi_restore x29
  .cfi_restore x30
  .cfi_def_cfa_offset 0
  ret
  .cfi_endproc
  .size launchbench_wrappers, . - launchbench_wrappers
  .popsection
)");
#else
#error "The recorder is written for x86-64 and aarch64."
#endif

namespace launchbench::recorder {
namespace {

constexpr Word wrapper_size = 16;

std::atomic<std::size_t> slots_taken;

std::size_t slots_in_use() { return std::min(slots_taken.load(), launchbench_slots.size()); }

Word first_wrapper() { return reinterpret_cast<Word>(&launchbench_wrappers); }

void* wrapper_for(const Slot& slot) {
  const auto index = static_cast<Word>(&slot - launchbench_slots.data());
  return as_pointer<void>(first_wrapper() + (index * wrapper_size));
}

bool is_wrapper(const void* function) {
  return as_word(function) - first_wrapper() < launchbench_slots.size() * wrapper_size;
}

// A later version of the driver may give another signature under a name that the table has.
std::uint8_t row_for(std::string_view name, int version) {
  std::uint8_t found = 0;
  for (std::size_t row = 1; row < table.size() && version <= newest_known_version; ++row) {
    if (name == table[row].name && table[row].since <= version) {
      found = static_cast<std::uint8_t>(row);
    }
  }
  return found;
}

CUresult look_up(const Slot& slot, const Arguments& arguments) {
  const CUresult result = slot.forward(arguments);
  void** found = as_pointer<void*>(arguments[1]);
  if (result != CUDA_SUCCESS || *found == nullptr) return result;
  const char* name = as_pointer<char>(arguments[0]);
  const auto version = static_cast<int>(arguments[2]);
  void* wrapper = wrapper_of(*found);
  if (const std::uint8_t row = row_for(name, version);
      !is_wrapper(wrapper) && (row != 0 || should_be_known(name) ||
                               (version > newest_known_version && row_for(name, 13000) != 0))) {
    const bool is_per_thread = (arguments[3] & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
    wrapper = wrap(*found, row, is_per_thread, name);
  }
  if (wrapper != nullptr) *found = wrapper;
  return result;
}

CUresult forward_unrecorded(const Slot& slot, const Arguments& arguments) {
  const Unrecorded unrecorded;
  return slot.forward(arguments);
}

// What must be known also when recording begins later.
[[gnu::noinline]] CUresult keep_track(const Slot& slot, const Arguments& arguments) {
  const Call& call = table[slot.call];
  const Kind kind = call.kind;
  if (kind == Kind::look_up) return look_up(slot, arguments);
  if (own_variables.unrecorded_depth > 0) return slot.forward(arguments);
  if (kind == Kind::begin_capture) note_capture();
  const CUresult result = launchbench_is_recording != 0 ? record_call(slot, arguments)
                                                        : forward_unrecorded(slot, arguments);
  if (kind == Kind::begin_capture && result == CUDA_SUCCESS) ++process.open_captures;
  const bool goes_on = result == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD ||
                       result == CUDA_ERROR_STREAM_CAPTURE_UNMATCHED ||
                       result == CUDA_ERROR_ILLEGAL_STATE;
  if (kind == Kind::end_capture && !goes_on && process.open_captures > 0) --process.open_captures;
  if (kind == Kind::destroy) {
    forget_stream(call.subject != absent ? as_pointer<CUstream_st>(arguments[0]) : nullptr);
    ++process.destructions;
  }
  if (kind == Kind::kernel && result == CUDA_SUCCESS &&
      !note_first_kernels(stream_of(call, slot, arguments))) {
    slot.is_always_on = 0;
  }
  return result;
}

}  // namespace

void* wrap(void* function, std::uint8_t call, bool is_per_thread, const char* name) {
  if (void* wrapper = wrapper_of(function); is_wrapper(wrapper)) return wrapper;
  const std::size_t index = slots_taken++;
  if (index >= launchbench_slots.size()) return nullptr;
  const Kind kind = table[call].kind;
  Slot& slot = launchbench_slots[index];
  slot.is_always_on =
      kind == Kind::kernel || (kind >= Kind::begin_capture && kind <= Kind::look_up) ? 1 : 0;
  slot.call = call;
  slot.form = table[call].form;
  slot.is_per_thread = is_per_thread;
  slot.name = call == 0 ? strdup(name) : nullptr;
  std::atomic_ref(slot.function).store(function, std::memory_order_release);
  return wrapper_for(slot);
}

const Slot* slot_of(const void* function) {
  for (std::size_t i = 0; function != nullptr && i < slots_in_use(); ++i) {
    Slot& slot = launchbench_slots[i];
    if (std::atomic_ref(slot.function).load(std::memory_order_acquire) == function) return &slot;
  }
  return nullptr;
}

void* wrapper_of(void* function) {
  const Slot* slot = slot_of(function);
  return slot != nullptr ? wrapper_for(*slot) : function;
}

std::array<Word, 2> wrapped_addresses() {
  std::array<Word, 2> range{UINT64_MAX, 0};
  for (std::size_t i = 0; i < slots_in_use(); ++i) {
    const Word address = as_word(launchbench_slots[i].function);
    range = {std::min(range[0], address), std::max(range[1], address)};
  }
  return range;
}

bool has_run_out_of_wrappers() { return slots_taken > launchbench_slots.size(); }

bool should_be_known(std::string_view name) {
  return name.starts_with("cuLaunch") || name.starts_with("cuMemcpy") ||
         name.find("Synchronize") != std::string_view::npos;
}

extern "C" [[gnu::visibility("hidden"), gnu::used, gnu::hot]] CUresult launchbench_wrapped_call(
    const Slot& slot, const Arguments& arguments) {
  if (slot.is_always_on.load(std::memory_order_relaxed) != 0) [[unlikely]]
    return keep_track(slot, arguments);
  return record_call(slot, arguments);
}

}  // namespace launchbench::recorder
