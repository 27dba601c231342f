#include "exports.hpp"

#include <pthread.h>

#include <string_view>

namespace mock {
namespace {

const Export* last_export = nullptr;
std::atomic<bool> is_forked;

struct Name {
  explicit Name(std::string_view symbol)
      : plain(symbol.substr(0, symbol.find('_'))),
        is_per_thread(symbol.ends_with("_ptsz") || symbol.ends_with("_ptds")) {}

  std::string_view plain;
  bool is_per_thread;
};

void initialise(unsigned flags) {
  require(flags == 0);
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

int driver_version() { return static_cast<int>(setting("MOCK_CUDA_VERSION", 13000)); }

void get_version(int* version) { *version = driver_version(); }

// The newest that the version has, and of those the variant that is asked for, if there is one.
void look_up(const char* name, void** function, int version, cuuint64_t flags, int* status) {
  require(name != nullptr && function != nullptr && version <= driver_version());
  const bool wants_per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  const Export* best = nullptr;
  for (const Export* each = last_export; each != nullptr; each = each->next) {
    const Name found(each->symbol);
    if (found.plain != name || each->since > version) continue;
    if (found.is_per_thread && !wants_per_thread) continue;
    if (best == nullptr || each->since > best->since ||
        (each->since == best->since && found.is_per_thread)) {
      best = each;
    }
  }
  *function = best != nullptr ? best->function : nullptr;
  if (status != nullptr) *status = best != nullptr ? 0 : 1;
}

void look_up_without_status(const char* name, void** function, int version, cuuint64_t flags) {
  look_up(name, function, version, flags, nullptr);
  require(*function != nullptr, CUDA_ERROR_NOT_FOUND);
}

// The real runtime gets no further than asking for these.
CUresult get_export_table() { return CUDA_ERROR_NOT_SUPPORTED; }

}  // namespace

Export::Export(const char* exported_as, int first_version, void* address) noexcept
    : symbol(exported_as), since(first_version), function(address), next(last_export) {
  last_export = this;
}

bool& is_per_thread_call() {
  static thread_local bool is_per_thread = false;
  return is_per_thread;
}

bool is_forked_after_init() { return is_forked.load(std::memory_order_relaxed); }

MOCK_EXPORT("cuInit", 2000, initialise);
MOCK_EXPORT("cuDriverGetVersion", 2020, get_version);
MOCK_EXPORT("cuGetProcAddress", 11030, look_up_without_status);
MOCK_EXPORT("cuGetProcAddress_v2", 12000, look_up);
MOCK_EXPORT("cuGetExportTable", 3000, get_export_table);

// How often the driver was called by this symbol, or by any version or variant of this name.
extern "C" [[gnu::visibility("default")]] Word mock_cuda_calls(const char* name) {
  Word calls = 0;
  for (const Export* each = last_export; each != nullptr; each = each->next) {
    if (Name(each->symbol).plain == name || std::string_view(each->symbol) == name) {
      calls += each->calls;
    }
  }
  return calls;
}

// The function itself, whatever has been done to the symbol table.
extern "C" [[gnu::visibility("default")]] void* mock_cuda_address(const char* symbol) {
  const Export* each = last_export;
  while (each != nullptr && std::string_view(each->symbol) != symbol) each = each->next;
  return each != nullptr ? each->function : nullptr;
}

}  // namespace mock
