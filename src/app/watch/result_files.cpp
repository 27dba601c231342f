#include "app/watch/result_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "app/console/messages.hpp"
#include "app/output_name.hpp"
#include "app/session/schedule.hpp"
#include "core/errors.hpp"
#include "os/subprocess.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

std::string quoted_for_a_shell(const std::string& name) {
  std::string path = name.starts_with('-') ? "./" + name : name;
  if (std::regex_match(path, std::regex("[-A-Za-z0-9_./+,=@:]+"))) return path;
  return fmt::format("'{}'", std::regex_replace(path, std::regex("'"), "'\\''"));
}

// In a build folder it lies beside this executable, and may not be on the PATH.
std::string launchplot_command() {
  const std::filesystem::path beside = own_executable().replace_filename("launchplot");
  const bool is_needed = !find_on_path("launchplot") && access(beside.c_str(), X_OK) == 0;
  return is_needed ? quoted_for_a_shell(beside) : "launchplot";
}

}  // namespace

ResultFiles::ResultFiles(const WatchOptions& options) : options_(options) {
  const Rank rank = rank_.value_or(Rank{});
  pattern_ = options.out.value_or(rank.size > 1 ? "launchbench-watch-{rank}.json"
                                                : "launchbench-watch.json");
  const bool hosts_differ = rank.local_size == 1 && has_placeholder(pattern_, "host");
  if (rank.size > 1 && !has_placeholder(pattern_, "rank") && !hosts_differ) {
    throw UsageError(fmt::format("{} ranks would write one file: put {{rank}} in -o", rank.size));
  }
  const std::string name = expand_output_name(pattern_, {}, rank.rank, began_);
  if (std::ranges::none_of(std::array{"gpu", "model", "rank"},
                           [&](const char* each) { return has_placeholder(pattern_, each); })) {
    claimed_.try_emplace(name, name);
    return;
  }
  // The names are not known yet, but the folder is.
  const std::filesystem::path known = pattern_.substr(0, pattern_.find('{'));
  const OutputFile trial(known.parent_path() / fmt::format("{}-{}", host_name(), getpid()));
}

std::map<std::string, ResultFiles::Group> ResultFiles::by_file(
    const std::vector<watch::Entry>& entries) const {
  std::map<std::string, Group> groups;
  for (const watch::Entry& entry : entries) {
    // Where each rank has a watcher, only its own rank is sure to differ from the others'.
    const Json& of_process = entry.json.at("rank");
    const int rank = of_process.is_null() || (rank_ && rank_->size > 1)
                         ? rank_.value_or(Rank{}).rank
                         : of_process.get<int>();
    groups[expand_output_name(pattern_, entry.gpu, rank, began_)].push_back(&entry);
  }
  return groups;
}

Json ResultFiles::document(const Group& group, const std::optional<std::string>& stopped_by) const {
  RunHeader header = watch::header_for(*group.front());
  header.duration = Clock::now() - start_;
  header.stopped_by = stopped_by;
  // A program's arguments may hold anything.
  header.command =
      options_.anonymize ? std::vector<std::string>{"launchbench", "watch"} : options_.command;
  std::vector<Json> entries;
  for (const watch::Entry* entry : group) {
    entries.push_back(entry->json);
    header.contention.keep_worst({.cpu_share = entry->cpu_share});
  }
  Options for_context;
  for_context.command = options_.command;
  Json context = benchmark_context(for_context);
  Json& own = context["launchbench"] = describe_run(header);
  if (rank_) {
    own["rank"] = {{"rank", rank_->rank},
                   {"size", rank_->size},
                   {"local_rank", rank_->local_rank},
                   {"shares_gpu", false}};
  }
  return watch::document_with(std::move(entries), std::move(context), {}, {}, options_.anonymize);
}

bool ResultFiles::write(const std::string& name, const Json& document, bool is_final) {
  try {
    OutputFile& file = claimed_.try_emplace(name, name).first->second;
    if (file.is_direct() && !is_final) return false;
    file.commit(serialise(document));
    claimed_.erase(name);
    if (!is_final) claimed_.try_emplace(name, name);
    return true;
  } catch (const std::exception& error) {
    claimed_.erase(name);
    if (errors_said_.insert(error.what()).second) say(fmt::format("error: {}", error.what()));
    return false;
  }
}

void ResultFiles::renew(const std::vector<watch::Entry>& entries) {
  for (const auto& [name, group] : by_file(entries)) {
    write(name, document(group, "the program was still running"), /*is_final=*/false);
  }
}

std::string ResultFiles::finish(const std::vector<watch::Entry>& entries,
                                const std::optional<std::string>& stopped_by) {
  errors_said_.clear();
  std::set<std::string> warnings;
  std::string names;
  for (const auto& [name, group] : by_file(entries)) {
    const Json whole = document(group, stopped_by);
    if (write(name, whole, /*is_final=*/true))
      names += fmt::format(" {}", quoted_for_a_shell(name));
    const Json& own = whole.at("context").at("launchbench");
    for (std::size_t i = 0; i < own.at("warnings").size(); ++i) {
      // That one is about the marks in tables that are not shown here.
      if (own.at("warning_codes").at(i).at("code") == "unstable_timings") continue;
      warnings.insert(own["warnings"][i].get<std::string>());
    }
  }
  std::string lines;
  for (const std::string& each : warnings) lines += "launchbench: warning: " + each + "\n";
  if (stopped_by) lines += "launchbench: incomplete: " + *stopped_by + "\n";
  return names.empty()
             ? lines
             : lines + fmt::format("The full report: {} report{}\n", launchplot_command(), names);
}

}  // namespace launchbench
