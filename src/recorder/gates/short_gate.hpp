// The short gate: the device's time for one launch of a running program, taken as a sample.
#pragma once

#include <cuda.h>

#include "recorder/gates/gate.hpp"
#include "recorder/process.hpp"

namespace launchbench::recorder {

// Lives around a call that queues work, and now and then times it.
class SampledCall {
 public:
  // The record's times are filled in before finish().
  SampledCall(Thread& thread, const Record& record, CUstream stream);
  void finish(bool has_succeeded) const {
    if (bracket_ != nullptr || is_new_function_) [[unlikely]]
      finish_slowly(has_succeeded);
  }

 private:
  [[gnu::noinline]] void meet_new_shape();
  [[gnu::noinline]] void shut_if_chosen();
  [[gnu::noinline]] void finish_slowly(bool has_succeeded) const;

  Thread& thread_;
  const Record& record_;
  CUstream stream_;
  ShapeCounts* shape_ = nullptr;
  Gates* gates_ = nullptr;
  Bracket* bracket_ = nullptr;
  std::int64_t shut_at_ = 0;
  bool is_new_function_ = false;
};

// For a new reader, who has none of the earlier samples and names.
void sample_afresh();

// Writes a record for each sample that has ended.
void collect_samples(Thread& own);

}  // namespace launchbench::recorder
