// A library that reaches the driver in each of the ways that real ones do.
#include <cuda.h>
#include <dlfcn.h>

namespace {

using Wait = CUresult(CUstream);

void* in_driver(const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name); }

Wait* looked_up() {
  static const auto find =
      reinterpret_cast<decltype(&cuGetProcAddress)>(in_driver("cuGetProcAddress_v2"));
  void* function = nullptr;
  find("cuStreamSynchronize", &function, 12000, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
  return reinterpret_cast<Wait*>(function);
}

// The loader fills this in, and then makes it read-only.
Wait* const volatile relocated = cuStreamSynchronize;

}  // namespace

extern "C" {

// Five times.
int wait_in_every_way() {
  static Wait* const by_name = reinterpret_cast<Wait*>(in_driver("cuStreamSynchronize"));
  static Wait* const by_look_up = looked_up();
  return cuStreamSynchronize(nullptr) + relocated(nullptr) + by_name(nullptr) +
         by_look_up(nullptr) + looked_up()(nullptr);
}

// What this finds depends on which library asks.
void* look_up_next(const char* name) { return dlsym(RTLD_NEXT, name); }
void* look_up_default(const char* name) { return dlsym(RTLD_DEFAULT, name); }
}
