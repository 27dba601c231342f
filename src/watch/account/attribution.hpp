// Gives every moment of a GPU's time to exactly one cause.
#pragma once

#include <span>

#include "watch/account/deliveries.hpp"
#include "watch/account/history.hpp"
#include "watch/account/steps.hpp"
#include "watch/account/totals.hpp"

namespace launchbench::watch {

class Attribution {
 public:
  explicit Attribution(Ns begin) : now_(begin), history_(begin) {}

  // Adds the time that these calls add: until the host and the device have both dealt with them.
  // So a step of a loop that fills the queue ends when its work does.
  StepBlock add(std::span<const Call> calls, const Sites& sites, Totals& totals);

  [[nodiscard]] Ns now() const { return now_; }
  History& history() { return history_; }
  [[nodiscard]] const History& history() const { return history_; }

 private:
  struct Stretch {
    Cause cause = Cause::copies;
    Ns begin = 0;
    Ns end = 0;
  };

  Ns advance(Ns until);
  void add_idleness(Ns until, Cause cause, SiteTotals& site, Account& account);
  void add_host_time(const Call& call, SiteTotals& site, Account& account);
  void add_work(const Call& work, SiteTotals& site, Totals& totals);
  void add_wait(const Call& wait, Totals& totals);

  Ns now_;
  History history_;
  Deliveries deliveries_;
  // Had the host not waited, it would have been so far ahead. That much of the idleness that
  // follows is put down to the wait.
  Ns lost_lead_ = 0;
  Cause lost_to_ = Cause::waits;
  bool has_launched_since_ = true;
  Stretch besides_kernels_;  // the last copy or collective, which a later kernel may overlap
  Ns last_done_ = 0;
};

}  // namespace launchbench::watch
