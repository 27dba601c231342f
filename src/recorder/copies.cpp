#include "recorder/copies.hpp"

#include <cstddef>

#include "recorder/wrapping/driver.hpp"

namespace launchbench::recorder {
namespace {

// The driver stages an upload from pageable memory up to this size, and returns.
constexpr Word largest_staged_upload = 2U << 20U;

enum class Memory : std::uint8_t { device, pinned, pageable };

Memory memory_at(Word address) {
  unsigned type = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* result = &type;
  // Unlike the call for one attribute, it does not fail on memory that the driver doesn't know.
  driver.pointer_attributes(1, &attribute, &result, address);
  if (type == 0) return Memory::pageable;
  return type == CU_MEMORYTYPE_HOST ? Memory::pinned : Memory::device;
}

Memory memory_of(CUmemorytype type, const void* host, CUdeviceptr unified) {
  if (type == CU_MEMORYTYPE_HOST) return memory_at(as_word(host));
  return type == CU_MEMORYTYPE_UNIFIED ? memory_at(unified) : Memory::device;
}

// CUDA_MEMCPY3D_BATCH_OP, which headers before CUDA 12.8 lack.
struct BatchOperation {
  struct Operand {
    [[nodiscard]] Memory memory() const { return type == 1 ? memory_at(pointer) : Memory::device; }

    int type;
    Word pointer;
    std::array<Word, 3> layout;
  };
  Operand source;
  Operand destination;
  std::array<Word, 3> extent;
  Word flags;
};
#if CUDA_VERSION >= 12080
static_assert(sizeof(BatchOperation) == sizeof(CUDA_MEMCPY3D_BATCH_OP) &&
              offsetof(BatchOperation, extent) == offsetof(CUDA_MEMCPY3D_BATCH_OP, extent));
#endif
static_assert(offsetof(CUDA_MEMCPY3D, Depth) == offsetof(CUDA_MEMCPY3D_PEER, Depth));

class Sum {
 public:
  explicit Sum(const Call& call) : is_synchronous_(call.stream == default_stream) {}

  void add(Memory to, Memory from, Word bytes) {
    total_.bytes += bytes;
    if (bytes == 0 || (to == Memory::device && from == Memory::device)) return;
    total_.has_host_memory = true;
    total_.is_download = total_.is_download || from == Memory::device;
    const bool stays_on_the_host = to != Memory::device && from != Memory::device;
    total_.waits = total_.waits || is_synchronous_ || stays_on_the_host || to == Memory::pageable ||
                   (from == Memory::pageable && bytes > largest_staged_upload);
  }

  template <class Copy>
  void add_block(const Copy& copy, Word depth) {
    add(memory_of(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
        memory_of(copy.srcMemoryType, copy.srcHost, copy.srcDevice),
        copy.WidthInBytes * copy.Height * depth);
  }

  void add_batch(const Word* to, const Word* from, const Word* sizes, Word count) {
    if (to == nullptr || from == nullptr || sizes == nullptr) return;
    for (Word i = 0; i < count; ++i) add(memory_at(to[i]), memory_at(from[i]), sizes[i]);
  }

  void add_batch(const BatchOperation* operations, Word count) {
    for (Word i = 0; operations != nullptr && i < count; ++i) {
      const auto& [source, destination, extent, flags] = operations[i];
      add(destination.memory(), source.memory(), extent[0] * extent[1] * extent[2]);
    }
  }

  [[nodiscard]] Transfer total() const { return total_; }

 private:
  bool is_synchronous_;
  Transfer total_;
};

}  // namespace

Transfer inspect_transfer(const Call& call, const Arguments& arguments) {
  Sum sum(call);
  const Word size = call.subject == absent ? 0 : arguments.at_position(call.subject);
  const auto other = [&] { return memory_at(arguments.at_position(call.other)); };
  switch (call.form) {
    case Form::upload:
      sum.add(Memory::device, other(), size);
      break;
    case Form::download:
      sum.add(other(), Memory::device, size);
      break;
    case Form::unified:
      sum.add(memory_at(arguments[0]), memory_at(arguments[1]), size);
      break;
    case Form::fill:
    case Form::fill_2d:
      sum.add(call.stream == default_stream ? other() : Memory::device, Memory::device,
              size * (call.form == Form::fill ? 1 : arguments[4]));
      break;
    case Form::copy_2d:
      if (const auto* copy = as_pointer<CUDA_MEMCPY2D>(arguments[0])) sum.add_block(*copy, 1);
      break;
    case Form::copy_3d:
      if (const auto* copy = as_pointer<CUDA_MEMCPY3D>(arguments[0])) {
        sum.add_block(*copy, copy->Depth);
      }
      break;
    case Form::batch:
      sum.add_batch(as_pointer<Word>(arguments[0]), as_pointer<Word>(arguments[1]),
                    as_pointer<Word>(arguments[2]), arguments[3]);
      break;
    case Form::batch_3d:
      sum.add_batch(as_pointer<BatchOperation>(arguments[1]), arguments[0]);
      break;
    case Form::single_3d:
      sum.add_batch(as_pointer<BatchOperation>(arguments[0]), 1);
      break;
    default:
      sum.add(Memory::device, Memory::device, size);
  }
  return sum.total();
}

}  // namespace launchbench::recorder
