// Works out what the GPU did, from the calls at their real times.
#pragma once

#include <array>
#include <span>

#include "watch/queue/queues.hpp"

namespace launchbench::watch {

class Observed {
 public:
  explicit Observed(int queue_limit) : queues_(queue_limit) {}

  // Sets what the calls did on the device, within their bounds, and what they cost the host.
  void follow(std::span<Call> calls);

 private:
  void run(Call& work);
  void find_cost_of_launch(Call& launch);
  void find_cost_of_wait(Call& wait) const;

  Progress<Ns> progress_{-never};
  Queues queues_;
  std::array<Ns, 4> usual_cost_{5000, 5000, 5000, 5000};  // for each kind of work
};

}  // namespace launchbench::watch
