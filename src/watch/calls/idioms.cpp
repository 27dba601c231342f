#include "watch/calls/idioms.hpp"

#include <algorithm>
#include <regex>
#include <span>

namespace launchbench::watch {
namespace {

// A part of a file's path, and a function's whole name. An empty one matches any.
struct Pattern {
  std::string_view file;
  std::string_view function{};

  [[nodiscard]] bool matches(const Location* frame) const {
    const std::string_view name = frame->function;  // which may begin with its class's
    return (function.empty() || name.substr(name.rfind('.') + 1) == function) &&
           frame->file.find(file) != std::string::npos;
  }
};

constexpr auto in_a_model = std::to_array<Pattern>(
    {{"", "forward"}, {"flax/linen/module.py"}, {"torch/optim/"}, {"torch/nn/utils/"}});
constexpr auto in_backward =
    std::to_array<Pattern>({{"torch/autograd/", "backward"}, {"torch/autograd/", "grad"}});
constexpr auto in_set_up = std::to_array<Pattern>({
    {"torch/_dynamo/convert_frame.py", "_compile"},
    {"torch/_inductor/compile_fx.py", "compile_fx_inner"},
    {"torch/_inductor/runtime/", "autotune_to_one_config"},
    {"triton/runtime/autotuner.py", "_bench"},
    {"triton/compiler/compiler.py", "compile"},
    {"jax/_src/compiler.py"},
    {"cupy/cuda/compiler.py"},
});
constexpr auto in_a_loader = std::to_array<Pattern>({{"torch/utils/data/"},
                                                     {"torchdata/"},
                                                     {"nvidia/dali/"},
                                                     {"/grain/"},
                                                     {"tensorflow/python/data/"},
                                                     {"accelerate/data_loader.py"}});
constexpr auto receiving = std::to_array<Pattern>({{"/threading.py", "wait"},
                                                   {"multiprocessing/connection.py", "recv"},
                                                   {"nvidia/dali/"},
                                                   {"/grain/"},
                                                   {"tensorflow/python/data/"},
                                                   {"/queue.py", "get"},
                                                   {"multiprocessing/queues.py", "get"},
                                                   {"multiprocessing/pool.py", "next"},
                                                   {"concurrent/futures/_base.py", "result"},
                                                   {"/selectors.py", "select"},
                                                   {"/socket.py", "accept"},
                                                   {"/socket.py", "readinto"}});
// A batch that has arrived is unpacked here, which sleeps too.
constexpr auto unpacking = std::to_array<Pattern>({{"multiprocessing/reductions.py"}});
constexpr auto awaiting_jax = std::to_array<Pattern>(
    {{"jax/", "block_until_ready"}, {"jax/", "device_get"}, {"jax/_src/array.py", "_value"}});

bool passes_through(const Stack& stack, std::span<const Pattern> patterns) {
  return std::ranges::any_of(stack.frames, [&](const Location* frame) {
    return std::ranges::any_of(patterns, [&](const Pattern& each) { return each.matches(frame); });
  });
}

bool is_named_as_a_loader(const Location* frame) {
  static const std::regex name("data_?load|load_?(data|batch)|(next|get|fetch)_?batch",
                               std::regex::icase | std::regex::optimize);
  return frame->is_own && std::regex_search(frame->function, name);
}

}  // namespace

Idioms idioms_of(const Stack& stack) {
  const bool is_backward = passes_through(stack, in_backward);
  // The method of that name is native, so it has no frame.
  const bool calls_jaxs_wait =
      stack.origin().is_own &&
      source_line(stack.origin()).find(".block_until_ready(") != std::string::npos;
  return {.is_in_a_model = is_backward || passes_through(stack, in_a_model),
          .is_backward = is_backward,
          .sets_up = passes_through(stack, in_set_up),
          .loads_input = passes_through(stack, in_a_loader) ||
                         std::ranges::any_of(stack.frames, is_named_as_a_loader),
          .receives = passes_through(stack, receiving) && !passes_through(stack, unpacking),
          .awaits_jax = calls_jaxs_wait || passes_through(stack, awaiting_jax)};
}

bool is_collective(const std::string& kernel) {
  // Inductor names its kernels after the operators beside them.
  static const std::regex name(
      "[nr]ccl|msccl|nvshmem|deep_ep|cross_device_reduce|(^|[^m])all_?(reduce|gather|to_?all)|"
      "reduce_?scatter",
      std::regex::icase | std::regex::optimize);
  return !kernel.starts_with("triton_") && std::regex_search(kernel.substr(0, 200), name);
}

}  // namespace launchbench::watch
