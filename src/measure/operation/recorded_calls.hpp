// Calls an operation while the recorder is on, and says what each call asked of the driver.
#pragma once

#include <map>
#include <vector>

#include "measure/operation/chains.hpp"
#include "measure/operation/subject.hpp"

namespace launchbench {

class RecordedCalls {
 public:
  explicit RecordedCalls(Subject& subject);

  // Makes that many in a row, to be counted as one. It does not prepare for them.
  RoundTrip call(int count = 1);
  // What the meter does from here to the next call is not the operation's, in any thread.
  void pause();

  // For each use of call() since the last time. The subject's streams gain those that it used.
  std::vector<CallCounts> take();

  // Of what has been taken: how much work went to each GPU.
  std::map<int, int> work_on_gpus;
  // The threads that launched, and the durations of copies that waited.
  std::vector<recorder::Id> launching_threads;
  std::vector<Duration> waiting_copies;
  Chains chains;

 private:
  struct Window {
    std::int64_t begin;
    std::int64_t returned;
    std::int64_t end;  // other threads may go on working for a call after it has returned
    int calls;
  };

  void add(CallCounts& counts, const Record& record, bool is_callers);

  Subject& subject_;
  Recording& recording_ = subject_.meter.recording();
  Wanted wanted_{recorder::Feature::calls};
  Wanted timed_{recorder::Feature::times};
  std::vector<Window> windows_;
  std::int64_t blocked_until_ = 0;
};

}  // namespace launchbench
