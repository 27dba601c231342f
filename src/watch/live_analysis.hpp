// Analyses one process's records while it runs, for the command and for Python alike.
#pragma once

#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "recording/reader.hpp"
#include "watch/analysis.hpp"
#include "watch/document.hpp"

namespace launchbench::watch {

// A ring fills in well under a second, and naming a native stack can take longer. So one thread
// only empties the rings into a backlog, and another analyses that.
class LiveAnalysis {
 public:
  LiveAnalysis(const recorder::Shared& shared, Reader::From from, const Program& program,
               Window window);
  ~LiveAnalysis();
  LiveAnalysis(const LiveAnalysis&) = delete;
  LiveAnalysis& operator=(const LiveAnalysis&) = delete;

  // Both pass on what the analysis threw.
  std::vector<Entry> so_far();
  std::vector<Entry> finish();

 private:
  struct Batch {
    std::vector<Record> records;
    std::int64_t now;
  };

  void read();
  void catch_up();
  std::vector<Entry> entries(bool is_final);

  const recorder::Shared& shared_;
  Program program_;

  std::mutex reading_;  // guards these three
  Reader reader_;
  std::vector<Record> drained_;
  std::deque<Batch> backlog_;

  std::mutex analysing_;  // and these
  Analysis analysis_;
  std::exception_ptr failure_;
  std::int64_t began_ = shared_.clock.now();
  std::int64_t first_without_a_cpu_;
  double cpu_share_ = 1;

  std::jthread reading_thread_;
  std::jthread analysing_thread_;
};

}  // namespace launchbench::watch
