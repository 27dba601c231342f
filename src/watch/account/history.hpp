// Pace, busy time and depth over the whole run, in bins that widen as it goes on.
#pragma once

#include <vector>

#include "watch/causes.hpp"

namespace launchbench::watch {

class History {
 public:
  static constexpr std::size_t most_bins = 240;

  struct Bin {
    Ns busy = 0;
    Ns in_steps = 0;
    double steps = 0;
    int deepest = 0;
  };

  explicit History(Ns begin) : begin_(begin) {}

  void add_work(Ns begin, Ns end);
  void add_step(Ns begin, Ns end);
  // The depth was reached at `begin`, and the queue was not empty until `end`.
  void add_depth(Ns begin, Ns end, int depth);
  void extend(Ns end);

  [[nodiscard]] Ns begin() const { return begin_; }
  [[nodiscard]] Ns width() const { return Ns{1} << shift_; }
  [[nodiscard]] const std::vector<Bin>& bins() const { return bins_; }

 private:
  template <class Add>
  void spread(Ns begin, Ns end, Add add);
  [[nodiscard]] std::size_t index_of(Ns time) const;

  Ns begin_;
  unsigned shift_ = 16;
  std::vector<Bin> bins_;
};

}  // namespace launchbench::watch
