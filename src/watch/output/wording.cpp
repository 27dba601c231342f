#include "watch/output/wording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/units.hpp"
#include "watch/output/places.hpp"

namespace launchbench::watch {
namespace {

std::string with_commas(double number) {
  std::string text = fmt::format("{:.0f}", number);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string pace_sentence(const Json& entry, const Diagnosis& diagnosis) {
  const bool has_loop = !entry.at("steps").is_null();
  std::string time =
      has_loop
          ? fmt::format("After {} of start-up, {} took {} each.", time_text(entry.at("startup_ns")),
                        counted(entry.at("steps"), "step"), time_text(entry.at("pace_ns")))
          : fmt::format("No loop was found, so this covers all {} from the GPU's first work.",
                        time_text(entry.at("span_ns")));
  if (diagnosis.is_untimed()) return time;
  return fmt::format("{} The GPU worked for an estimated {} of that ({}).", time,
                     time_text(has_loop ? entry.at("device_ns") : Json(diagnosis.account().work())),
                     percent_text(entry.at("busy_share")));
}

std::string counts_sentence(const Json& entry) {
  const bool has_loop = !entry.at("steps").is_null();
  const auto count = [&](const std::string& key) {
    return entry.at(has_loop ? "step_" + key : key).get<double>();
  };
  const std::string launches = counted(count("launches"), "launch", "launches");
  const std::string waits = counted(count("waits"), "wait");
  const char* who = has_loop ? "A step makes" : "The program made";
  if (count("allocations") == 0) return fmt::format("{} {} and {}.", who, launches, waits);
  return fmt::format("{} {}, {} and {}.", who, launches, waits,
                     counted(count("allocations"), "allocation"));
}

std::string queue_sentence(const Totals& totals) {
  std::int64_t waits = 0;
  for (const auto& [place, wait] : totals.waits) waits += wait.count;
  const std::string depth = "The queue holds up to " + with_commas(totals.deepest);
  if (100 * totals.blocked_launches > totals.work) {
    return depth + ", and is often full, so that launches block until it has room.";
  }
  if (totals.leads.median() < 2 * launch_latency &&
      2 * totals.account.work() < totals.account.total())
    return "The queue is mostly empty, and holds at most " + with_commas(totals.deepest) + ".";
  return depth +
         (waits > 0 && totals.emptying_waits == waits ? ", and runs empty after each wait." : ".");
}

const char* limit_sentence(Cause limit) {
  constexpr std::array sentences{
      "The kernels are the limit.",
      "The copies are the limit.",
      "Exchanging data with other GPUs, and waiting for them, is the limit.",
      "Launching is the limit: the GPU finishes its work faster than the host queues it.",
      "The waits are the limit.",
      "Allocating and freeing memory is the limit.",
      "The input is the limit: the GPU is idle while the host waits for data, or loads it.",
      "The host's other work, between launches, is the limit.",
      "Watching is the limit: the run was too short for its cost to be spread out.",
      "The limit is not known."};
  return sentences.at(static_cast<std::size_t>(limit));
}

std::string host_sentence(const Diagnosis& diagnosis) {
  static const std::map<Cause, const char*> names{{Cause::launches, "launching"},
                                                  {Cause::waits, "waits"},
                                                  {Cause::allocations, "allocations"},
                                                  {Cause::input, "input"},
                                                  {Cause::host_work, "the host's other work"}};
  const Account& account = diagnosis.account();
  const Cause cause = account.largest_on_the_host();
  if (!is_work(diagnosis.limit())) return "";
  if (diagnosis.is_paced_by_host()) {
    return fmt::format(
        " But the host is about as slow: a faster GPU would gain at most {:.2f} times.",
        diagnosis.speedup({.without_work = true}));
  }
  if (!diagnosis.reaches(account[cause], 5)) return "";
  const double share = static_cast<double>(account[cause]) / static_cast<double>(account.total());
  return fmt::format(" But the GPU is idle for {} of the time because of {}.", percent_text(share),
                     names.at(cause));
}

void add_note(Json& notes, bool applies, const char* code, const std::string& text) {
  if (applies) notes.push_back({{"code", code}, {"text", text}});
}

void add_troubles(unsigned troubles, Json& notes) {
  namespace trouble = recorder::trouble;
  add_note(notes, (troubles & trouble::unknown_python) != 0, "unknown_python",
           "This version of Python's stacks can't be read, so its lines are not named.");
  add_note(notes, (troubles & trouble::no_other_threads) != 0, "no_other_threads",
           "The system does not let one thread read another's stack, so pauses and backward passes "
           "are not named.");
  add_note(notes, (troubles & trouble::blocking_launches) != 0, "blocking_launches",
           "Each launch waited for its work, as under CUDA_LAUNCH_BLOCKING=1, so the GPU's work "
           "could not be timed.");
  add_note(notes, (troubles & trouble::no_gate) != 0, "no_gate",
           "The kernel that times the GPU's work could not be loaded.");
}

}  // namespace

std::string number_text(double count) {
  return count >= 10 ? with_commas(count) : fmt::format("{:.2g}", count);
}

std::string counted(double count, const std::string& noun, const std::string& plural) {
  const std::string number = number_text(count);
  if (number == "1") return "1 " + noun;
  return number + " " + (plural.empty() ? noun + "s" : plural);
}

std::string time_text(const Json& ns) { return format_value(ns.get<double>(), "ns"); }

std::string percent_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

Json sentences_of(const Json& entry, const Diagnosis& diagnosis) {
  const std::string queue = diagnosis.is_untimed() ? "" : " " + queue_sentence(diagnosis.totals());
  return Json::array({pace_sentence(entry, diagnosis), counts_sentence(entry) + queue,
                      limit_sentence(diagnosis.limit()) + host_sentence(diagnosis)});
}

Json notes_of(const Json& entry, const Diagnosis& diagnosis, const Sites& sites) {
  constexpr int few_launches = 4;
  const Totals& totals = diagnosis.totals();
  const auto share_of = [](std::int64_t part, std::int64_t whole) {
    return percent_text(static_cast<double>(part) /
                        static_cast<double>(std::max<std::int64_t>(whole, 1)));
  };
  const Account& account = diagnosis.account();
  const bool is_timed = !diagnosis.is_untimed();
  const unsigned troubles = sites.log().shared().troubles;
  Json notes = Json::array();
  add_note(notes, entry.at("lost_calls") != 0, "lost_calls",
           fmt::format("{} lost before they were read. The counts are too low, and their time "
                       "looks like the host's other work.",
                       counted(entry.at("lost_calls"), "record was", "records were")));
  add_note(notes, !is_timed, "untimed",
           "None of the GPU's work was timed, so the counts are known, but not the limit or any "
           "gain. Work is timed from its second use.");
  add_note(notes, is_timed && 10 * totals.untimed > totals.work, "partly_timed",
           fmt::format("{} of the operations were never timed, so the GPU's time may be too low.",
                       share_of(totals.untimed, totals.work)));
  add_note(notes, is_timed && diagnosis.reaches(account[Cause::unknown], 5), "unknown",
           fmt::format("For {} of the time the host waited longer than the GPU's work explains, as "
                       "when its clocks change, or other processes use it or the CPUs. No gain is "
                       "promised from that time.",
                       share_of(account[Cause::unknown], account.total())));
  add_note(notes, is_timed && diagnosis.is_paced_by_input(), "paced_by_input",
           "The input seems to arrive at its own pace, so no other gain is promised.");
  add_note(
      notes,
      !entry.at("steps").is_null() && entry.at("left_out_ns").get<Ns>() * 10 > account.total(),
      "left_out",
      fmt::format("The steps are {} of the time since the first. The other {} is left out, such as "
                  "evaluation, compiling, or an outer loop's own work.",
                  share_of(account.total(), account.total() + entry.at("left_out_ns").get<Ns>()),
                  time_text(entry.at("left_out_ns"))));
  add_note(notes,
           !entry.at("steps").is_null() && entry.at("step_waits") == 0 &&
               entry.at("graph_speedup").is_number() && entry.at("step_launches") < few_launches,
           "short_step",
           "A step is here the shortest run of launches that repeats. If yours is longer, begin it "
           "with an NVTX range named \"step\".");
  add_note(notes, sites.is_full() || (troubles & recorder::trouble::log_full) != 0,
           "too_many_stacks",
           "The program has more different stacks than are kept. The later ones are counted under "
           "<unknown>.");
  add_troubles(troubles, notes);
  return notes;
}

}  // namespace launchbench::watch
