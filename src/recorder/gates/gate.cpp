#include "recorder/gates/gate.hpp"

#include <sys/mman.h>

#include "recorder/wrapping/driver.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {
namespace {

// PTX, which every GPU's driver compiles, so that the recorder builds without nvcc.
constexpr const char* kernels = R"(
.version 6.0
.target sm_50
.address_size 64

.visible .entry launchbench_empty() { ret; }

.visible .entry launchbench_gate(.param .u64 flag_, .param .u64 stamp_, .param .u64 number_,
                                 .param .u64 deadline_, .param .u64 linger_) {
  .reg .pred p;
  .reg .u64 flag, stamp, number, deadline, first, now, last, step, longest, late, seen, linger;
  mov.u64 first, %globaltimer;
  ld.param.u64 flag, [flag_];
  ld.param.u64 stamp, [stamp_];
  ld.param.u64 number, [number_];
  ld.param.u64 deadline, [deadline_];
  ld.param.u64 linger, [linger_];
  mov.u64 now, first;
  mov.u64 longest, 0;
  mov.u64 late, 0;
  setp.eq.u64 p, deadline, 0;
  @p bra DONE;
SHUT:
  ld.volatile.global.u64 seen, [flag];
  mov.u64 last, now;
  mov.u64 now, %globaltimer;
  sub.u64 step, now, last;
  max.u64 longest, longest, step;
  setp.ge.u64 p, seen, number;
  @p bra OPEN;
  sub.u64 step, last, first;
  setp.lt.u64 p, step, deadline;
  @p bra SHUT;
  mov.u64 late, 1;
OPEN:
  mov.u64 last, now;
LINGER:
  mov.u64 now, %globaltimer;
  sub.u64 step, now, last;
  setp.lt.u64 p, step, linger;
  @p bra LINGER;
DONE:
  st.volatile.global.u64 [stamp], first;
  st.volatile.global.u64 [stamp + 8], now;
  st.volatile.global.u64 [stamp + 16], longest;
  st.volatile.global.u64 [stamp + 24], late;
  membar.sys;
  st.volatile.global.u64 [stamp + 32], number;
  ret;
}
)";

struct Contexts {
  pthread_mutex_t loading;  // all zeros is an unlocked one
  CUlibrary library;
  std::atomic<std::size_t> count;
  std::array<Gates, 256> all;
};
Mapped<Contexts> contexts;

// The driver then finds the function for the stream's context, which may be a green one.
CUfunction as_function(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

}  // namespace

bool Gates::load() {
  const Unrecorded unrecorded;
  const RelaxedCapture relaxed;
  CUlibrary& library = contexts.get()->library;
  if (library == nullptr && driver.load_library(&library, kernels, nullptr, nullptr, 0, nullptr,
                                                nullptr, 0) != CUDA_SUCCESS) {
    return false;
  }
  // It is ours and not the driver's, so that it can still be read when the context is gone.
  void* memory =
      mmap(nullptr, sizeof(Brackets), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  brackets_ = static_cast<Brackets*>(memory);
  CUfunction loaded = nullptr;
  return memory != MAP_FAILED &&
         driver.kernel_of_library(&gate_, library, "launchbench_gate") == CUDA_SUCCESS &&
         driver.kernel_of_library(&empty_, library, "launchbench_empty") == CUDA_SUCCESS &&
         driver.function_of_kernel(&loaded, gate_) == CUDA_SUCCESS &&
         driver.register_memory(memory, sizeof(Brackets),
                                CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP) ==
             CUDA_SUCCESS &&
         driver.device_pointer(&device_address_, memory, 0) == CUDA_SUCCESS && build_chain() &&
         graphs_.build(loaded);
}

// From nodes, since a capture would need a stream of its own.
bool Gates::build_chain() {
  CUDA_KERNEL_NODE_PARAMS node = one_thread_of(nullptr);
  CUgraph graph = nullptr;
  bool is_built = driver.function_of_kernel(&node.func, empty_) == CUDA_SUCCESS &&
                  driver.create_graph(&graph, 0) == CUDA_SUCCESS;
  CUgraphNode last = nullptr;
  for (int i = 0; i < chain_length && is_built; ++i) {
    CUgraphNode before = last;
    is_built = driver.add_kernel_node(&last, graph, i == 0 ? nullptr : &before, i == 0 ? 0 : 1,
                                      &node) == CUDA_SUCCESS;
  }
  return is_built && driver.instantiate(&chain_, graph, 0) == CUDA_SUCCESS;
}

Word Gates::on_device(const void* host) const {
  return device_address_ + (as_word(host) - as_word(brackets_));
}

bool Gates::launch(CUstream stream, GateForm form, const Bracket& bracket, std::size_t place,
                   GateTimes times) {
  const Stamp& stamp = bracket.stamps[place];
  GateArguments arguments{on_device(&bracket.opened), on_device(&stamp), bracket.number,
                          times.deadline_ns, times.linger_ns};
  // With no graph free, a kernel is better than work that is not held.
  return (form == GateForm::graph && graphs_.launch(stream, place, stamp, arguments)) ||
         driver.launch(as_function(gate_), 1, 1, 1, 1, 1, 1, 0, stream,
                       arguments.addresses().data(), nullptr) == CUDA_SUCCESS;
}

Bracket* Gates::shut(CUstream stream, GateForm form, GateTimes times) {
  if (is_capturing(stream)) return nullptr;
  for (std::size_t tries = 0; tries < brackets_->size(); ++tries) {
    const Word number = ++last_number_;
    Bracket& bracket = (*brackets_)[number % brackets_->size()];
    if (bracket.is_taken.exchange(true)) continue;
    bracket.number = number;
    if (launch(stream, form, bracket, 0, times)) return &bracket;
    bracket.is_taken = false;
    break;
  }
  return nullptr;
}

bool Gates::close(Bracket& bracket, CUstream stream, GateForm form) {
  return launch(stream, form, bracket, 1, {}) && launch(stream, form, bracket, 2, {});
}

bool Gates::launch_chain(CUstream stream, bool as_graph) const {
  if (as_graph) return driver.launch_graph(chain_, stream) == CUDA_SUCCESS;
  bool is_launched = true;
  for (int i = 0; i < chain_length && is_launched; ++i) {
    is_launched = driver.launch(as_function(empty_), 1, 1, 1, 1, 1, 1, 0, stream, nullptr,
                                nullptr) == CUDA_SUCCESS;
  }
  return is_launched;
}

Gates* gates_of_this_context() {
  Contexts* known = contexts.get();
  CUcontext context = nullptr;
  unsigned long long id = 0;  // unlike the handle, it is never used again
  if (known == nullptr || !find_driver(/*may_load=*/false) ||
      driver.current_context(&context) != CUDA_SUCCESS || context == nullptr ||
      driver.context_id(context, &id) != CUDA_SUCCESS) {
    return nullptr;
  }
  const auto find = [&]() -> Gates* {
    for (std::size_t i = 0; i < known->count; ++i) {
      if (known->all[i].id_ == id && known->all[i].context_ == context) return &known->all[i];
    }
    return nullptr;
  };
  Gates* gates = find();
  if (gates == nullptr && pthread_mutex_trylock(&known->loading) == 0) {
    if (find() == nullptr && known->count < known->all.size()) {
      gates = &known->all[known->count];
      gates->id_ = id;
      gates->context_ = context;
      gates->is_usable_ = gates->load();
      if (!gates->is_usable_ && process.memory != nullptr) process.report(trouble::no_gate);
      ++known->count;
    }
    pthread_mutex_unlock(&known->loading);
  }
  return gates != nullptr && gates->is_usable_ ? gates : nullptr;
}

}  // namespace launchbench::recorder
