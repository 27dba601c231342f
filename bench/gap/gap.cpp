// Start to start on the device, with the work queued ahead.
#include "gap/chain.hpp"

LAUNCHBENCH_REGISTER() {
  lb::describe_family(
      {.name = "gap",
       .title = "Gaps between kernels",
       .description = "From one empty kernel's start to the next one's, when both were queued "
                      "ahead. A process that has used many streams has wider gaps, and these rows "
                      "are from such a process unless their names say otherwise.",
       .position = 30});
  add_chain("gap/stream", SetUp::none, plain_chain);
  add_chain("gap/graph", SetUp::timed, [](Ends ends) { return captured(plain_chain(ends)); });
  add_chain("gap/dependent", SetUp::none, dependent_chain);
  add_chain("gap/dependent/wait:no", SetUp::none, unordered_chain);
  add_chain("gap/wait_value", SetUp::none, behind_waits);
  add_chain("gap/graph/dependent", SetUp::timed, dependent_graph);
  add_chain("gap/graph/wide", SetUp::timed, [](Ends ends) { return side_by_side(gaps - 1, ends); });
  add_chain("gap/graph/fork_join", SetUp::timed, [](Ends ends) { return side_by_side(4, ends); });
}
