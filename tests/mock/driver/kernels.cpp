// What kernels do. launchbench's own are known by name. Any other with a plain name takes as many
// ns as its first parameter says, and one that nvcc compiled takes no time.
#include <algorithm>
#include <atomic>
#include <string_view>

#include "device.hpp"

namespace mock {
namespace {

template <class T>
T parameter(void** parameters, int index) {
  return *static_cast<T*>(parameters[index]);
}

template <class T>
T load(T& word) {
  return std::atomic_ref(word).load();
}

template <class T>
void store(T& word, T value) {
  std::atomic_ref(word).store(value);
}

// A flag is looked at in each call to the driver, and seldom between them. It counts as set from
// the last look that found it clear, so that a late look does not hold the stream.
template <class IsOpen, class End>
Operation gate(Time deadline, IsOpen is_open, End end) {
  auto finish = [=, shut_at = Time{0}](Time start, Time time) mutable -> std::optional<Time> {
    if (is_open()) return end(start, std::max(start, shut_at), false);
    if (time - start >= deadline) return end(start, std::max(start + deadline, shut_at), true);
    shut_at = time;
    return std::nullopt;
  };
  return {.finish = finish, .touches_host = true};
}

Operation recorders_gate(void** parameters) {
  auto* flag = parameter<Time*>(parameters, 0);
  auto* stamp = parameter<Time*>(parameters, 1);
  const auto number = parameter<Time>(parameters, 2);
  const auto deadline = parameter<Time>(parameters, 3);
  const auto linger = parameter<Time>(parameters, 4);
  const auto end = [=](Time entry, Time opened, bool is_late) {
    const Time exit = opened + (deadline != 0 ? linger : 0);
    std::ranges::copy(std::initializer_list<Time>{entry, exit, 0, is_late ? 1 : 0}, stamp);
    store(stamp[4], number);
    return exit;
  };
  return gate(deadline, [=] { return deadline == 0 || load(*flag) >= number; }, end);
}

// The members of GateFlags and of ClockMailbox lie a cache line apart.
Operation meters_gate(void** parameters) {
  int* open = parameter<int*>(parameters, 0);
  int* state = open + 16;
  int* done = parameter<int*>(parameters, 1);
  const auto is_open = [=] {
    store(*state, 1);
    return load(*open) >= 1;
  };
  const auto end = [=](Time, Time opened, bool is_late) {
    if (done != nullptr) store(*done, 1);
    store(*state, is_late ? 3 : 2);
    return opened;
  };
  return gate(parameter<Time>(parameters, 2), is_open, end);
}

Operation clock_server(void** parameters) {
  int* request = parameter<int*>(parameters, 0);
  Time* reading = parameter<Time*>(parameters, 0) + 8;
  const int count = parameter<int>(parameters, 1);
  const auto limit = parameter<Time>(parameters, 2);
  auto finish = [=, answered = 0](Time start, Time time) mutable {
    if (load(*request) > answered) {
      ++answered;
      store(*reading, now());
    }
    return answered == count || time - start >= limit ? std::optional(time) : std::nullopt;
  };
  return {.finish = finish, .touches_host = true};
}

Operation timer_watch(void** parameters) {
  auto* steps = parameter<Time*>(parameters, 0);
  const auto length = parameter<Time>(parameters, 1);
  return {.length = length, .finish = [=](Time start, Time) {
            steps[0] = steps[1] = 1;
            return start + length;
          }};
}

}  // namespace

Operation kernel_named(const char* name, void** parameters) {
  const std::string_view text = name;
  if (text == "launchbench_gate") return recorders_gate(parameters);
  if (!text.starts_with("_Z")) {
    return {.length = parameters != nullptr ? parameter<Time>(parameters, 0) : 0};
  }
  const auto is = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (is("11gate_kernel")) return meters_gate(parameters);
  if (is("19clock_server_kernel")) return clock_server(parameters);
  if (is("18timer_watch_kernel")) return timer_watch(parameters);
  return {};
}

}  // namespace mock
