// The files that a watched run writes: one, unless placeholders in the name tell its entries apart.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "app/options.hpp"
#include "os/output_file.hpp"
#include "os/rank.hpp"
#include "watch/document.hpp"

namespace launchbench {

class ResultFiles {
 public:
  // Throws UsageError for a name that can't be written. Later failures are only said.
  explicit ResultFiles(const WatchOptions& options);

  // While the program runs. A pipe or a device is written only at the end.
  void renew(const std::vector<watch::Entry>& entries);
  // Gives the closing lines: the file's warnings, and how to get the full report.
  std::string finish(const std::vector<watch::Entry>& entries,
                     const std::optional<std::string>& stopped_by);

 private:
  using Group = std::vector<const watch::Entry*>;

  [[nodiscard]] std::map<std::string, Group> by_file(
      const std::vector<watch::Entry>& entries) const;
  [[nodiscard]] Json document(const Group& group,
                              const std::optional<std::string>& stopped_by) const;
  bool write(const std::string& name, const Json& document, bool is_final);

  const WatchOptions& options_;
  std::optional<Rank> rank_ = find_rank();
  std::string pattern_;
  std::time_t began_ = std::time(nullptr);
  Clock::time_point start_ = Clock::now();
  std::map<std::string, OutputFile> claimed_;
  std::set<std::string> errors_said_;
};

}  // namespace launchbench
