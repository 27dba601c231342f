// What is known of one GPU: what the instruments cost and resolve there, and earlier findings.
#pragma once

#include <cuda_runtime_api.h>

#include <any>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "launchbench/readings.hpp"

namespace launchbench {

// Each fact is measured on the current GPU when it is first asked for, and kept for that GPU.
class Calibration {
 public:
  // Measures in that stream from now on, and makes none. Each further stream that a process uses
  // widens the gaps between its kernels for good.
  void borrow(cudaStream_t stream) { borrowed_ = stream; }

  // Whether a launch returns while its kernel runs.
  bool asynchronous();
  // The smallest change of %globaltimer.
  Duration timer_step();
  // The cost of reading the host's clock.
  Duration clock_read();
  // What a pair of events reads around nothing.
  Duration event_pair();
  struct Alignment {
    Duration uncertainty;
    double host_rate;  // how far the host's clock advances while the device's advances by 1
  };
  // Empty where the two clocks can't be aligned, as when launches are not asynchronous.
  std::optional<Alignment> alignment();

  // What `measure` gave the first time that it was asked for this fact on this GPU.
  template <class Measure>
  auto& once(const std::string& fact, const Measure& measure) {
    const std::pair key(current_gpu(), fact);
    std::unique_lock lock(mutex_);
    if (!facts_.contains(key)) {
      lock.unlock();
      auto measured = measure();
      lock.lock();
      if (facts_.try_emplace(key, std::move(measured)).second) learned_.push_back(key);
    }
    return std::any_cast<decltype(measure())&>(facts_.at(key));
  }

  // So that what a disturbed repetition measured is not handed to later ones.
  std::size_t count();
  void forget_since(std::size_t count, const std::type_info& kind);

 private:
  static int current_gpu();

  std::optional<cudaStream_t> borrowed_;
  std::mutex mutex_;
  std::map<std::pair<int, std::string>, std::any> facts_;
  std::vector<std::pair<int, std::string>> learned_;
};

// What reading the host's clock takes. It needs no GPU.
Duration time_clock_read();

}  // namespace launchbench
