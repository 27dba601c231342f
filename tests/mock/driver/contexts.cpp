// Devices and their contexts.
#include <cstdio>
#include <map>

#include "exports.hpp"

namespace mock {
namespace {

thread_local Context* current = nullptr;

void count_devices(int* count) { *count = static_cast<int>(setting("MOCK_CUDA_GPUS", 1)); }

void get_device(CUdevice* device, int index) {
  int count = 0;
  count_devices(&count);
  require(index >= 0 && index < count, CUDA_ERROR_INVALID_DEVICE);
  *device = index;
}

void device_name(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(size), "Mock GPU");
}

void device_uuid(CUuuid* uuid, CUdevice device) { *uuid = {{'m', static_cast<char>(device)}}; }

void device_memory(std::size_t* bytes, CUdevice /*device*/) { *bytes = Word{16} << 30U; }

void device_attribute(int* value, int which, CUdevice device) {
  get_device(&device, device);
  const std::map<int, int> known{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
                                 {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 8},
                                 {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 16},
                                 {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1}};
  *value = known.contains(which) ? known.at(which) : 0;
}

Context* new_context(CUdevice device) {
  static Word last_id = 0;
  get_device(&device, device);
  return new Context{device, ++last_id};
}

void retain_primary(Context** context, CUdevice device) {
  static auto& primaries = *new std::map<CUdevice, Context*>;
  if (!primaries.contains(device)) primaries.emplace(device, new_context(device));
  *context = primaries.at(device);
}

void create_context(Context** context, unsigned /*flags*/, CUdevice device) {
  *context = current = new_context(device);
}

void destroy_context(Context* context) {
  synchronize(*context);
  if (current == context) current = nullptr;
}

void get_context(Context** context) { *context = current; }
void set_context(Context* context) { current = context; }
void context_device(CUdevice* device) { *device = current_context().device; }
Context& or_current(Context* context) { return context != nullptr ? *context : current_context(); }
void context_id(Context* context, Word* id) { *id = or_current(context).id; }

void synchronize_context(Context* context) {
  for (const Stream* stream : or_current(context).streams) refuse_if_captured(*stream);
  synchronize(or_current(context));
}

void synchronize_current() { synchronize_context(nullptr); }

}  // namespace

Context& current_context() {
  require(current != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return *current;
}

void synchronize(Context& context) {
  std::vector<std::pair<Mark, Time>> ends;
  for (Stream* stream : context.streams) {
    if (stream->queue.empty()) continue;
    const auto mark = std::make_shared<Mark::element_type>();
    enqueue(*stream, marking(mark));
    ends.emplace_back(mark, stream->earliest_end);
  }
  for (const auto& end : ends) wait_until([&] { return end.first->has_value(); }, end.second);
}

MOCK_EXPORT("cuDeviceGetCount", 2000, count_devices);
MOCK_EXPORT("cuDeviceGet", 2000, get_device);
MOCK_EXPORT("cuDeviceGetName", 2000, device_name);
MOCK_EXPORT("cuDeviceGetUuid_v2", 11040, device_uuid);
MOCK_EXPORT("cuDeviceTotalMem_v2", 3020, device_memory);
MOCK_EXPORT("cuDeviceGetAttribute", 2000, device_attribute);
MOCK_EXPORT("cuDevicePrimaryCtxRetain", 7000, retain_primary);
MOCK_EXPORT("cuCtxCreate_v2", 3020, create_context);
MOCK_EXPORT("cuCtxDestroy_v2", 4000, destroy_context);
MOCK_EXPORT("cuCtxGetCurrent", 4000, get_context);
MOCK_EXPORT("cuCtxSetCurrent", 4000, set_context);
MOCK_EXPORT("cuCtxGetDevice", 2000, context_device);
MOCK_EXPORT("cuCtxGetId", 12000, context_id);
MOCK_EXPORT("cuCtxSynchronize", 2000, synchronize_current);
MOCK_EXPORT("cuCtxSynchronize_v2", 13000, synchronize_context);

}  // namespace mock
