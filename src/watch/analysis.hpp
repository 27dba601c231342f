// Records in, account out: what sets a program's pace, at which line, and what each fix would gain.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recording/reader.hpp"
#include "results/json.hpp"
#include "results/outcome.hpp"

namespace launchbench::watch {

// The part of a run that counts, from the program's start.
struct Window {
  std::chrono::nanoseconds skip{0};
  std::optional<std::chrono::nanoseconds> length{};
};

struct Program {
  int pid = 0;
  std::string name;
  std::int64_t start = 0;  // on the recorder's clock
};

// One process, with all its GPUs. `shared` must outlive it.
class Analysis {
 public:
  // So many records are analysed at a time, and then forgotten.
  static constexpr std::size_t usual_chunk = 1U << 17U;

  Analysis(const recorder::Shared& shared, Program program, Window window,
           std::size_t chunk = usual_chunk);
  Analysis(Analysis&&) noexcept;
  Analysis& operator=(Analysis&&) noexcept;
  ~Analysis();

  // Takes what Reader::drain gave, and the time just before that. A call that completes a chunk
  // takes tens of milliseconds, or seconds if it must read symbols, so drain on another thread.
  void add(std::span<const Record> records, std::int64_t now);

  // An entry of `watched` for each GPU that has had work so far.
  std::vector<Json> entries(std::uint64_t lost_calls, bool is_final);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Gives each of a file's entries a `row` of its own, where several processes would share one.
void number_rows(std::span<Json> entries);
// The ordinary rows: pace, device, launches, waits and allocations.
std::vector<Outcome> rows(std::span<const Json> entries);

// For the console. Both are safe to print in a terminal. The first ends with a line break.
std::string summary(const Json& entry);
std::string one_line(const Json& entry);

// Leaves out the folders of files, and the text of source lines.
void anonymize(Json& entry);

}  // namespace launchbench::watch
