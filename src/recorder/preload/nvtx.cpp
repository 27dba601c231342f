// Records where a program's NVTX ranges begin, which may mark its steps. NVTX loads this library
// because `launchbench watch` names it in NVTX_INJECTION64_PATH, unless another tool already has.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "recorder/process.hpp"
#include "recorder/stacks/log.hpp"

namespace launchbench::recorder {
namespace {

int push(const char* name) {
  const bool is_wanted = process.memory != nullptr && process.takes_samples() && name != nullptr;
  if (Thread* thread = is_wanted ? this_thread() : nullptr) {
    // "step 17" and "step 18" are one range, and would otherwise fill the log.
    std::array<char, 64> letters{};
    std::size_t size = 0;
    for (; *name != '\0' && size < letters.size(); ++name) {
      if (*name < '0' || *name > '9') letters[size++] = *name;
    }
    Record record{};
    record.begin = record.end = process.now();
    record.subject = intern(letters.data(), size);
    record.kind = Kind::range;
    record.gpu = thread->gpu;
    thread->write(record);
  }
  return NVTX_NO_PUSH_POP_TRACKING;
}

int push_with_attributes(const nvtxEventAttributes_t* attributes) {
  const bool is_text = attributes != nullptr && attributes->messageType == NVTX_MESSAGE_TYPE_ASCII;
  return push(is_text ? attributes->message.ascii : nullptr);
}

}  // namespace
}  // namespace launchbench::recorder

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t export_table) {
  using namespace launchbench::recorder;  // NOLINT(google-build-using-namespace)
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions = nullptr;
  unsigned size = 0;
  if (callbacks == nullptr ||
      callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &size) == 0 ||
      size <= NVTX_CBID_CORE_RangePushA) {
    return 0;
  }
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *functions[NVTX_CBID_CORE_RangePushEx] =
      reinterpret_cast<NvtxFunctionPointer>(push_with_attributes);
  return 1;
}
