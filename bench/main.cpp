#include <launchbench/detail.hpp>
#include <launchbench/registry.hpp>

bool launchbench::detail::leaves_the_driver_unwrapped() { return true; }

int main(int argc, char** argv) {
  // The headlines: what --quick measures, and what launchplot compare judges by default.
  launchbench::detail::declare_catalogue({{"latency/kernel", "call"},
                                          {"latency/kernel", "complete"},
                                          {"depth/kernel", "depth"},
                                          {"gap/stream", "gap"},
                                          {"gap/graph", "gap"},
                                          {"gap/dependent", "gap"}});
  return launchbench::run(argc, argv);
}
