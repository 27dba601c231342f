// The whole harness on the made-up platform, with measurements that misbehave on demand.
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <iostream>
#include <launchbench/child.hpp>
#include <launchbench/detail.hpp>
#include <launchbench/launchbench.hpp>

#include "core/errors.hpp"
#include "fakes/bounded_queue.hpp"
#include "fakes/synthetic_platform.hpp"
#include "measure/config.hpp"
#include "os/system.hpp"

using namespace launchbench;
using namespace std::chrono_literals;

namespace {

Readings one(const char* metric, double ns) {
  Readings readings;
  readings.add(metric, Side::host, Duration(ns));
  return readings;
}

// Tells the test that the moment for its signal has come, and which process is waiting.
void announce() {
  std::ofstream(environment_variable("SYNTHETIC_READY").value_or("/dev/null")) << getpid() << '\n';
}

[[noreturn]] Readings hang() {
  announce();
  while (true) std::this_thread::sleep_for(1s);
}

void add_well_behaved() {
  // Repetition r has the samples 1000 + r, 2000 + r and 3000 + r.
  add_timing("latency/kernel", [repetition = 0]() mutable {
    int taken = 0;
    const Readings readings = sample({.samples = 3, .warm_up = 0}, [&](Readings& each) {
      each.add("call", Side::host, Duration((++taken * 1000) + repetition));
    });
    ++repetition;
    return readings;
  });
  add_timing("latency/spin/kernel_ns:1000", [] {
    return sample({.samples = 30}, [](Readings& each) { each.add("run", Side::device, 0ns); });
  });
  add_experiment("depth/kernel", [] {
    BoundedQueue queue(37, false);
    Readings readings;
    readings.add("depth", Side::both,
                 static_cast<double>(fill(queue, *default_config().stop, 100).depth), Unit::calls);
    return readings;
  });
  add_timing("gap/dependent", []() -> Readings { throw Skip("needs a synthetic feature"); });
  add_experiment("semantics/kept", [] {
    return Verdict{.question = "Is it kept?",
                   .observed = Answer::yes,
                   .evidence = "See /synthetic/secret/evidence.",
                   .documented = "Yes.",
                   .promised = Answer::yes,
                   .control = Control{"The opposite, in /synthetic/secret/control.", Answer::no}};
  });
  add_child_task("echo", [] {
    std::cout << "from the child" << std::flush;
    return one("setting", setting("SYNTHETIC_SETTING", 0));
  });
  add_experiment("child/echo", [] {
    ChildResult result = run_child({"echo", {{"SYNTHETIC_SETTING", "42"}}});
    result.readings.notes.push_back(result.output);
    return result.readings;
  });
}

void add_misbehaving() {
  for (const int failing : {0, 4}) {
    add_timing("bad/repetition" + axis("number", failing), [failing, repetition = 0]() mutable {
      if (repetition++ == failing) throw std::runtime_error("this repetition failed");
      return one("call", 1);
    });
  }
  add_timing("bad/switches_gpu", [] {
    switched_gpu = true;
    return one("call", 1);
  });
  add_timing("bad/units", [repetition = 0]() mutable {
    Readings readings;
    readings.add("size", Side::host, 1, repetition++ == 0 ? Unit::ns : Unit::bytes);
    return readings;
  });
  add_timing("bad/always_void", []() -> Readings { throw VoidSample("held up"); });
  add_timing("mended/void_once", [calls = 0]() mutable {
    if (++calls == 3) throw VoidSample("held up");
    return one("call", 1);
  });
  add_timing("mended/late_skip", [calls = 0]() mutable {
    if (++calls == 8) throw Skip("too long");
    return one("call", 1);
  });
  add_timing("bad/escapes", []() -> Readings { throw std::runtime_error("\033[2J\r\u009B1m µs"); });
  add_timing("bad/nan", [] { return one("call", std::nan("")); });
  add_timing("bad/nothing", [] { return Readings(); });
  add_timing("bad/throws_int", []() -> Readings { throw 7; });  // NOLINT(bugprone-std-*)
  add_experiment("bad/promise", [] {
    return Verdict{"Is it kept?", Answer::no, "It was not.", "Yes.", Answer::yes};
  });
  add_child_task("hang", hang);
  add_child_task("crash", []() -> Readings { std::abort(); });
  add_child_task("exit", []() -> Readings { _exit(0); });
  add_child_task("throw", []() -> Readings { throw std::runtime_error("thrown"); });
  for (const char* task : {"hang", "crash", "exit", "throw", "unknown"}) {
    add_experiment(std::string("bad/child") + axis("task", task), [task] {
      const bool hangs = std::string(task) == "hang";
      return run_child({.task = task, .limit = hangs ? 300ms : 30s}).readings;
    });
  }
  add_experiment("child/missing",
                 [] { return run_child({.task = "echo", .executable = "absent"}).readings; });
  add_experiment("fatal/context", [] {
    context_is_dead = true;
    return one("call", 1);
  });
  add_experiment("waits/polling", []() -> Readings {
    announce();
    while (true) default_config().stop->check();
  });
  add_experiment("waits/stuck", hang);
  add_experiment("waits/child", [] { return run_child({"hang"}).readings; });
  add_timing("waits/third_repetition", [repetition = 0]() mutable {
    if (++repetition == 3) std::raise(SIGINT);
    return one("call", 1);
  });
  add_experiment("waits/paused_fill", [readings = Readings()]() mutable {
    if (!readings.metrics.empty()) return readings;  // so that a retake can't hide a wrong depth
    BoundedQueue queue(37, false);
    bool has_paused = false;
    queue.before_call = [&](std::size_t number) {
      if (number != 9 || std::exchange(has_paused, true)) return;
      announce();
      std::raise(SIGSTOP);
    };
    const auto trials =
        run_trials(queue, *default_config().stop, {.cap = 100, .longest_repeated = -1s});
    readings.add("depth", Side::both, static_cast<double>(trials.at(0).depth), Unit::calls);
    return readings;
  });
  add_experiment("zz/last", [] { return one("call", 1); });
}

// Each is disturbed the first `times` that it runs, and then gives a wrong answer.
void add_disturbed() {
  const auto add = [](const std::string& cause, void (*disturb)()) {
    for (const int times : {1, 99}) {
      add_experiment("disturbed/" + cause + axis("times", times), [=, runs = 0]() mutable {
        const bool is_disturbed = runs++ < times;
        if (is_disturbed) disturb();
        return Verdict{"Is it kept?", yes_if(!is_disturbed), "Seen.", "Yes.", Answer::yes};
      });
    }
  };
  add("paused", [] { std::raise(SIGSTOP); });
  add_timing("disturbed/neighbour", [runs = 0]() mutable {
    if (++runs == 3) checks_with_a_neighbour = 1;
    return one("call", 1);
  });
  add_experiment("disturbed/clocks/before", [] { return one("call", 1); });
  for (const int mhz : {900, 901, 1500}) {
    add_experiment("disturbed/clocks" + axis("mhz", mhz), [mhz] {
      sm_mhz = mhz;
      return one("call", 1);
    });
    if (mhz != 901) continue;
    add_experiment("disturbed/clocks/answer",
                   [] { return Verdict{"Is it?", Answer::yes, "Seen.", "Yes."}; });
  }
  add_experiment("disturbed/clocks/after", [] { return one("call", 1); });
  for (const cudaError_t status : {cudaErrorCdpNotSupported, cudaErrorInvalidValue}) {
    const auto body = [status]() -> Readings { throw CudaError(status, "the launch"); };
    const std::string name = cudaGetErrorName(status);
    add_experiment("lacks/here" + axis("error", name), body);
    add_child_task(name, body);
    add_experiment("lacks/child" + axis("error", name), [=] { return run_child({name}).readings; });
  }
}

void add_hurried() {
  // Repetition r reads 1000 + r * step.
  for (const int step : {1, 100}) {
    add_timing("long/timing" + axis("step", step), [step, repetition = 0]() mutable {
      return one("call", 1000 + (step * repetition++));
    });
  }
  // Each child leaves a line in a file.
  add_child_task("grouped", [] {
    const std::string row = environment_variable("SYNTHETIC_ROW").value_or("");
    std::ofstream("children", std::ios::app) << row + '\n';
    if (row == "bad") throw std::runtime_error("thrown");
    return one("row", static_cast<double>(row.size()));
  });
  for (const std::string row : {"a", "bb", "bad", "skipped"}) {
    const auto children = [row] {
      if (row == "skipped") throw Skip("not here");
      return std::vector(2, Child{"grouped", {{"SYNTHETIC_ROW", row}}});
    };
    detail::add_experiment_of_children(
        "grouped/" + row, children, [](const std::vector<ChildResult>& results) {
          return Readings(results.at(0).readings).merge(results.at(1).readings);
        });
  }
}

// For tools/soak.py. Like the real rows, these go wrong when they are disturbed.
void add_soaked() {
  add_timing("latency/spin/kernel_ns:100000", [] {
    std::this_thread::sleep_for(4ms);
    return one("complete", neighbour_file_exists() ? 2e6 : 110e3);
  });
  add_experiment("semantics/full_queue_spins", [] {
    const auto times_asleep = [] {
      rusage usage{};
      getrusage(RUSAGE_THREAD, &usage);
      return usage.ru_nvcsw;
    };
    const long before = times_asleep();
    spinning_cpu_share(20ms);
    return Verdict{"Does it spin?", yes_if(times_asleep() == before), "Seen.", "Not specified."};
  });
}

}  // namespace

int main(int argc, char** argv) {
  add_well_behaved();
  if (setting("SYNTHETIC_MISBEHAVE", 0) != 0) add_misbehaving();
  if (setting("SYNTHETIC_HURRIED", 0) != 0) add_hurried();
  if (setting("SYNTHETIC_DISTURBED", 0) != 0) add_disturbed();
  if (environment_variable("SYNTHETIC_NEIGHBOUR_FILE")) add_soaked();
  if (const auto name = environment_variable("SYNTHETIC_NAME")) {
    add_timing(*name, [] { return one("call", 1); });
  }
  describe_family({"child", "In a child", "Work in /synthetic/secret/family.", 12});
  if (setting("SYNTHETIC_USERS_PROGRAM", 0) == 0) {
    detail::declare_catalogue({{"latency/kernel", "call"}, {"depth/kernel", "depth"}});
  } else {
    const auto set_up = [](const auto&...) -> Operation { throw Skip("needs a GPU"); };
    add_operation("scale", {{"factor", {0.5, 1e-7}}}, set_up);
    add_comparison("fused", set_up, {{"x", set_up}, {"y", set_up}});
  }
  SyntheticPlatform platform;
  if (setting("SYNTHETIC_RUN_TWICE", 0) != 0) {
    std::cout << run({"first", "--benchmark_filter=third_repetition"}, platform) << '\n'
              << std::flush;
  }
  return run({argv, argv + argc}, platform);
}
