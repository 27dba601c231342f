#include "app/child.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>
#include <thread>

#include "app/exit_status.hpp"
#include "app/session/attempt.hpp"
#include "device/nvtx.hpp"
#include "launchbench/child.hpp"
#include "measure/config.hpp"
#include "os/subprocess.hpp"
#include "results/wire.hpp"

namespace launchbench {
namespace {

constexpr const char* request_flag = "--launchbench-child";
constexpr int result_descriptor = 3;

using Task = std::function<Readings(Platform&)>;

std::map<std::string, Task>& tasks() {
  static std::map<std::string, Task> by_name;
  return by_name;
}

std::string last_line_of(const std::string& output) {
  const std::size_t end = output.find_last_not_of('\n');
  if (end == std::string::npos) return "";
  const std::size_t begin = output.rfind('\n', end) + 1;
  return ": " + output.substr(begin, std::min<std::size_t>(end + 1 - begin, 300));
}

std::string encode_settings(const Settings& settings) {
  return Json::array({settings.device, settings.repetitions, settings.brief, settings.sample_ranges,
                      settings.cold_l2, settings.allow_fault})
      .dump();
}

Settings decode_settings(const std::string& text) {
  const Json values = Json::parse(text);
  return {.device = values.at(0),
          .repetitions = values.at(1),
          .brief = values.at(2),
          .sample_ranges = values.at(3),
          .cold_l2 = values.at(4),
          .allow_fault = values.at(5),
          .under_run = true};
}

std::filesystem::path program_for(const Child& child) {
  // This name still works after the file has been rebuilt or moved.
  if (child.executable.empty()) return "/proc/self/exe";
  auto path = own_executable().replace_filename(child.executable);
  if (!exists(path)) throw Skip(fmt::format("needs {} beside this program", child.executable));
  return path;
}

}  // namespace

void add_child_task(std::string name, std::function<Readings()> body) {
  tasks()[std::move(name)] = [body = std::move(body)](Platform& platform) {
    platform.open(default_config().settings.device);
    return body();
  };
}

void add_cold_child_task(std::string name, std::function<Readings(int device)> body) {
  tasks()[std::move(name)] = [body = std::move(body)](Platform& /*platform*/) {
    return body(default_config().settings.device);
  };
}

void require_fault_permission() {
  if (default_config().settings.allow_fault) return;
  throw Skip(
      "fails a kernel, which the driver logs and health checks may act on; --allow-device-fault "
      "runs it");
}

ChildResult run_child(const Child& child) {
  const Settings& settings = default_config().settings;
  const Stop& stop = *default_config().stop;
  // In any other program, a child would start children of its own.
  if (!settings.under_run) throw std::logic_error("run_child works only under launchbench::run");
  if (settings.exclusive_gpu) {
    throw Skip("needs a second process, and the GPU's compute mode allows only one");
  }
  stop.check();
  const nvtx::Range range("child process");
  Capture result;
  Capture output;
  Subprocess process(
      {.executable = program_for(child),
       .arguments = {"launchbench", request_flag, child.task, encode_settings(settings)},
       .environment = child.environment,
       .descriptors = {{STDOUT_FILENO, output.child_end()},
                       {STDERR_FILENO, output.child_end()},
                       {result_descriptor, result.child_end()}}});
  const auto begin = Clock::now();
  std::optional<int> status;
  while (!status) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    status = process.poll();
    result.collect();
    output.collect();
    stop.check();
    if (!status && Clock::now() - begin > child.limit) {
      throw std::runtime_error(fmt::format("the child process hung, and was killed after {:.3g} s",
                                           child.limit.count() / 1e9));
    }
  }
  if (WIFSIGNALED(*status)) {
    throw std::runtime_error(fmt::format("the child process died of signal {} ({}){}",
                                         WTERMSIG(*status), strsignal(WTERMSIG(*status)),
                                         last_line_of(output.text())));
  }
  if (WEXITSTATUS(*status) != 0 || result.text().empty()) {
    throw std::runtime_error(fmt::format("the child process exited early, with status {}{}",
                                         WEXITSTATUS(*status), last_line_of(output.text())));
  }
  Outcome outcome = wire::decode_outcome(result.text());
  if (outcome.status == Status::skipped) throw Skip(outcome.reason);
  // Only a fresh child can try again, since a task may be about what happens the first time.
  if (outcome.is_void) throw VoidSample("in a child, " + outcome.reason);
  if (outcome.lacks_a_feature) throw MissingFeature("in a child, " + outcome.reason);
  if (outcome.status == Status::failed) throw std::runtime_error("in a child, " + outcome.reason);
  return {.readings = std::move(outcome.readings), .output = output.text()};
}

std::optional<int> serve_parent(const std::vector<std::string>& command, Platform& platform) {
  if (command.size() != 4 || command[1] != request_flag) return std::nullopt;
  const std::string& name = command[2];
  const DefaultConfigScope scope({.settings = decode_settings(command[3])});
  const Outcome outcome = attempt(name, [&] {
    if (!tasks().contains(name)) throw std::runtime_error("there is no task named " + name);
    return tasks()[name](platform);
  });
  return write_all(result_descriptor, wire::encode(outcome)) ? exit_done : exit_failed;
}

}  // namespace launchbench
