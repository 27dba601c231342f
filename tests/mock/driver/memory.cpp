// Memory and copies. Device memory is the host's, and copies really copy.
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "exports.hpp"

namespace mock {
namespace {

constexpr unsigned pageable = 0;
constexpr std::size_t staging_bytes = 1U << 20U;
constexpr std::size_t bytes_per_ns = 10;

struct Block {
  std::size_t bytes;
  unsigned type;
};

std::map<const char*, Block>& blocks() {
  static auto* const all = new std::map<const char*, Block>;
  return *all;
}

unsigned type_of(const char* address) {
  auto found = blocks().upper_bound(address);
  if (found == blocks().begin()) return pageable;
  --found;
  return address < found->first + found->second.bytes ? found->second.type : pageable;
}

void pointer_attributes(unsigned count, const CUpointer_attribute* which, unsigned** values,
                        const char* address) {
  require(count == 1 && *which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUDA_ERROR_NOT_SUPPORTED);
  **values = type_of(address);
}

char* new_block(std::size_t bytes, unsigned type) {
  current_context();
  require(bytes > 0);
  require(bytes <= Word{16} << 30U, CUDA_ERROR_OUT_OF_MEMORY);
  auto* block = static_cast<char*>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  blocks()[block] = {bytes, type};
  return block;
}

template <unsigned type>
void allocate(char** block, std::size_t bytes) {
  refuse_beside_captures();
  *block = new_block(bytes, type);
}

void allocate_in_order(char** block, std::size_t bytes, CUstream stream) {
  stream_of(stream);
  *block = new_block(bytes, CU_MEMORYTYPE_DEVICE);
}

void register_memory(const char* block, std::size_t bytes) {
  refuse_beside_captures();
  blocks()[block] = {bytes, CU_MEMORYTYPE_HOST};
}

void unregister_memory(const char* block) {
  refuse_beside_captures();
  require(blocks().erase(block) == 1);
  synchronize(current_context());
}

void free_memory(char* block) {
  if (block != nullptr) unregister_memory(block);
  std::free(block);
}

void free_in_order(char* block, CUstream handle) {
  require(blocks().erase(block) == 1);
  if (stream_of(handle).capture) return;
  const auto finish = [=](Time start, Time) {
    std::free(block);
    return start;
  };
  submit(stream_of(handle), {.finish = finish, .takes_a_place = false, .gap = 0});
}

void device_pointer(const char** device, const char* host) {
  require(type_of(host) == CU_MEMORYTYPE_HOST);
  *device = host;
}

template <class Work>
void transfer(Stream& stream, std::size_t bytes, const Work& work) {
  const auto length = static_cast<Time>(bytes / bytes_per_ns);
  const auto finish = [=](Time start, Time) {
    work();
    return start + length;
  };
  submit(stream, {.length = length, .finish = finish, .touches_host = true});
}

void copy_async(char* to, const char* from, std::size_t bytes, CUstream handle) {
  Stream& stream = stream_of(handle);
  if (bytes == 0) return;
  require(to != nullptr && from != nullptr);
  const bool is_upload = type_of(to) == CU_MEMORYTYPE_DEVICE;
  if (is_upload && type_of(from) == pageable && bytes <= staging_bytes) {
    transfer(stream, bytes, [=, staged = std::string(from, bytes)] { staged.copy(to, bytes); });
    return;
  }
  transfer(stream, bytes, [=] { std::memmove(to, from, bytes); });
  if (type_of(to) == pageable || type_of(from) == pageable) synchronize(stream);
}

void copy(char* to, const char* from, std::size_t bytes) {
  copy_async(to, from, bytes, nullptr);
  if (type_of(to) != CU_MEMORYTYPE_DEVICE || type_of(from) != CU_MEMORYTYPE_DEVICE) {
    synchronize(stream_of(nullptr));
  }
}

void copy_batch(char** to, const char** from, const std::size_t* sizes, std::size_t count,
                const void* /*attributes*/, const void* /*indices*/, Word /*count*/,
                CUstream stream) {
  for (std::size_t i = 0; i < count; ++i) copy_async(to[i], from[i], sizes[i], stream);
}

void copy_2d(const CUDA_MEMCPY2D* block, CUstream stream) {
  require(block != nullptr);
  const auto start = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return from_word<char*>(type == CU_MEMORYTYPE_HOST ? reinterpret_cast<Word>(host) : device);
  };
  char* to = start(block->dstMemoryType, block->dstHost, block->dstDevice);
  const char* from = start(block->srcMemoryType, block->srcHost, block->srcDevice);
  for (std::size_t row = 0; row < block->Height; ++row) {
    copy_async(to + (row * block->dstPitch), from + (row * block->srcPitch), block->WidthInBytes,
               stream);
  }
}

void fill_async(char* to, unsigned char value, std::size_t bytes, CUstream stream) {
  require(type_of(to) != pageable);
  transfer(stream_of(stream), bytes, [=] { std::memset(to, value, bytes); });
}

void fill(char* to, unsigned char value, std::size_t bytes) {
  fill_async(to, value, bytes, nullptr);
  if (type_of(to) == CU_MEMORYTYPE_HOST) synchronize(stream_of(nullptr));
}

}  // namespace

MOCK_EXPORT("cuPointerGetAttributes", 7000, pointer_attributes);
MOCK_EXPORT("cuMemAlloc_v2", 3020, allocate<CU_MEMORYTYPE_DEVICE>);
MOCK_EXPORT("cuMemHostAlloc", 2020, allocate<CU_MEMORYTYPE_HOST>);
MOCK_EXPORT("cuMemHostRegister_v2", 6050, register_memory);
MOCK_EXPORT("cuMemHostUnregister", 4000, unregister_memory);
MOCK_EXPORT("cuMemHostGetDevicePointer_v2", 3020, device_pointer);
MOCK_EXPORT("cuMemFree_v2", 3020, free_memory);
MOCK_EXPORT("cuMemFreeHost", 2000, free_memory);
MOCK_EXPORT_BOTH("cuMemAllocAsync", "_ptsz", 11020, allocate_in_order);
MOCK_EXPORT_BOTH("cuMemFreeAsync", "_ptsz", 11020, free_in_order);
MOCK_EXPORT_BOTH("cuMemcpy", "_ptds", 4000, copy);
MOCK_EXPORT_BOTH("cuMemcpyHtoD_v2", "_ptds", 3020, copy);
MOCK_EXPORT_BOTH("cuMemcpyDtoH_v2", "_ptds", 3020, copy);
MOCK_EXPORT_BOTH("cuMemcpyDtoD_v2", "_ptds", 3020, copy);
MOCK_EXPORT_BOTH("cuMemcpyAsync", "_ptsz", 4000, copy_async);
MOCK_EXPORT_BOTH("cuMemcpyHtoDAsync_v2", "_ptsz", 3020, copy_async);
MOCK_EXPORT_BOTH("cuMemcpyDtoHAsync_v2", "_ptsz", 3020, copy_async);
MOCK_EXPORT_BOTH("cuMemcpyDtoDAsync_v2", "_ptsz", 3020, copy_async);
MOCK_EXPORT_BOTH("cuMemcpyBatchAsync_v2", "_ptsz", 13000, copy_batch);
MOCK_EXPORT_BOTH("cuMemcpy2DAsync_v2", "_ptsz", 3020, copy_2d);
MOCK_EXPORT_BOTH("cuMemsetD8_v2", "_ptds", 3020, fill);
MOCK_EXPORT_BOTH("cuMemsetD8Async", "_ptsz", 3020, fill_async);

}  // namespace mock
