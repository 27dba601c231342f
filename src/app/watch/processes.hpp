// Every process of the watched command that has reached the driver, each with its analysis.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "app/watch/listener.hpp"
#include "watch/live_analysis.hpp"

namespace launchbench {

class Processes {
 public:
  // The window is counted from `start`, whenever a process begins.
  Processes(Listener listener, Clock::time_point start, watch::Window window);

  // That gives their memory back.
  void finish_those_that_ended();
  std::vector<watch::Entry> so_far();
  // Any that still run stop recording.
  std::vector<watch::Entry> finish();
  [[nodiscard]] std::size_t count() const { return known_.size(); }

 private:
  struct Process {
    std::string name;
    RecordedProcess recorded;
    std::unique_ptr<watch::LiveAnalysis> analysis{};  // until it is finished
    std::vector<watch::Entry> entries{};
  };

  void admit(int patience_ms);
  void take_newcomers();
  static void update(Process& process, bool is_final);

  Listener listener_;
  std::int64_t start_;
  watch::Window window_;
  std::list<Process> known_;
  // A process's rings must be read from its first moment, whatever the main thread is busy with.
  std::mutex mutex_;
  std::list<Process> newcomers_;
  std::jthread admitting_thread_;
};

}  // namespace launchbench
