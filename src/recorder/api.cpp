#include "recorder/api.hpp"

#include "recorder/gates/gate.hpp"
#include "recorder/gates/long_gate.hpp"
#include "recorder/gates/short_gate.hpp"
#include "recorder/monitor.hpp"
#include "recorder/stacks/log.hpp"
#include "recorder/stacks/python_frames.hpp"
#include "recorder/usual_stream.hpp"
#include "recorder/waits.hpp"
#include "recorder/wrapping/attach.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {
namespace {

void want_for_this_thread(Feature feature, bool is_wanted) {
  if (feature == Feature::samples && !is_wanted) collect_samples_now();
  if (feature == Feature::samples && is_wanted) sample_afresh();
  if (feature == Feature::stacks && is_wanted) forget_addresses();
  want(feature, is_wanted);
  Thread* thread = is_wanted ? this_thread() : nullptr;
  if (thread == nullptr) return;
  thread->python_state = own_python_state();
  process.lead = thread;
  if (feature == Feature::samples) wake_monitor();
}

}  // namespace

constexpr Api own_api{
    .open = open_shared,
    .attach = [] { return attach(/*may_load=*/true); },
    .blind_spot = blind_spot,
    .wrapper_of = wrapper_of,
    .want = want_for_this_thread,
    .destructions = [] { return process.destructions.load(); },
    .begin_wait = begin_wait_outside,
    .end_wait = end_wait_outside,
    .load_gate = [] { return gates_of_this_context() != nullptr; },
    .launch_chain =
        [](void* stream, bool as_graph) {
          const Gates* gates = gates_of_this_context();
          return gates != nullptr && gates->launch_chain(static_cast<CUstream>(stream), as_graph);
        },
    .begin_hold = begin_hold,
    .end_hold = end_hold,
    .hold_stream = [](void* stream,
                      GateForm form) { hold_stream(static_cast<CUstream>(stream), form); },
    .stretches = ended_stretches,
    .function_on_the_heap = function_on_the_heap,
    .usual_stream = []() -> void* { return usual_stream(); }};

}  // namespace launchbench::recorder
