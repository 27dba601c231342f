#include "measure/operation/notes.hpp"

#include <fmt/format.h>

#include <cmath>

namespace launchbench {
namespace {

std::string how_often(const Behaviour& behaviour) {
  const double share = behaviour.waiting_share;
  const double in_a_call = behaviour.waits / share;
  const std::string times =
      std::round(in_a_call) == 1 ? "once" : fmt::format("{:.0f} times", in_a_call);
  if (share == 1) return times + " in each call";
  const double every = 1 / share;
  if (share > 0.5 || (every < 10 && std::abs(every - std::round(every)) > 0.1)) {
    return fmt::format("{} in {:.0f}% of its calls", times, 100 * share);
  }
  if (times == "once") return fmt::format("once in every {:.0f} calls", every);
  return fmt::format("{} in one of every {:.0f} calls", times, every);
}

}  // namespace

Readings notes_on(const Behaviour& behaviour, const std::string& label) {
  Readings notes;
  const auto note_if = [&](bool condition, const char* code, const std::string& text) {
    if (condition) notes.note(code, label + text);
  };
  note_if(behaviour.other_streams > 0, "other_streams",
          "The operation queues work in a stream other than the one it is given, so it was timed "
          "across all streams that it uses.");
  note_if(!behaviour.foreign_threads.empty(), "other_threads",
          "Another thread used the GPU for work that is not the operation's. That work is not "
          "counted, though it may slow the operation down.");
  note_if(behaviour.queues_nothing(), "no_work", "The operation queued no work.");
  note_if(behaviour.cycle > 1, "cycle",
          fmt::format("Its calls differ, and repeat every {0} calls. Each figure is a mean over "
                      "whole cycles of {0}.",
                      behaviour.cycle));
  note_if(behaviour.is_irregular, "irregular",
          "Its calls differ, in no cycle that was seen twice. Each figure is a mean over the calls "
          "that were made.");
  if (behaviour.waits > 0) {
    note_if(
        true, "waits",
        fmt::format(
            "The operation waits for the device {}.{}", how_often(behaviour),
            behaviour.waits_in_most_calls() ? " So the call's time includes the device's." : ""));
  }
  note_if(behaviour.overflows(), "full_queue",
          "The operation launches more than the queue holds. If the device falls behind, the full "
          "queue blocks the host.");
  return notes;
}

Readings counts_of(const Behaviour& behaviour) {
  Readings counts;
  const auto add = [&](const char* name, double mean, double margin) {
    counts.add(name, Side::host, mean, Unit::ratio).uncertainty = margin;
  };
  add("launches", behaviour.launches, behaviour.margins.launches);
  add("waits", behaviour.waits, behaviour.margins.waits);
  add("allocations", behaviour.allocations, behaviour.margins.allocations);
  if (behaviour.cycle > 1) counts.add("cycle", Side::host, behaviour.cycle, Unit::ratio);
  if (behaviour.waits > 0)
    counts.add("waiting_share", Side::host, behaviour.waiting_share, Unit::ratio);
  return counts;
}

}  // namespace launchbench
