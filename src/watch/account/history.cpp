#include "watch/account/history.hpp"

#include <algorithm>

namespace launchbench::watch {

std::size_t History::index_of(Ns time) const {
  return static_cast<std::size_t>(std::max<Ns>(time - begin_, 0)) >> shift_;
}

void History::extend(Ns end) {
  for (; index_of(end - 1) >= most_bins; ++shift_) {
    bins_.resize(most_bins);
    for (std::size_t i = 0; i < most_bins / 2; ++i) {
      const Bin a = bins_[2 * i];
      const Bin b = bins_[(2 * i) + 1];
      bins_[i] = {a.busy + b.busy, a.in_steps + b.in_steps, a.steps + b.steps,
                  std::max(a.deepest, b.deepest)};
    }
    bins_.resize(most_bins / 2);
  }
  if (index_of(end - 1) >= bins_.size()) bins_.resize(index_of(end - 1) + 1);
}

template <class Add>
void History::spread(Ns begin, Ns end, Add add) {
  extend(end);
  for (Ns at = begin; at < end;) {
    const std::size_t index = index_of(at);
    const Ns until = std::min(end, begin_ + (static_cast<Ns>(index + 1) * width()));
    add(bins_[index], until - at);
    at = until;
  }
}

void History::add_work(Ns begin, Ns end) {
  spread(begin, end, [](Bin& bin, Ns time) { bin.busy += time; });
}

void History::add_step(Ns begin, Ns end) {
  spread(begin, end, [&](Bin& bin, Ns time) {
    bin.in_steps += time;
    bin.steps += static_cast<double>(time) / static_cast<double>(end - begin);
  });
}

void History::add_depth(Ns begin, Ns end, int depth) {
  extend(end);
  // While the host waits the queue drains, evenly as far as is known.
  const std::size_t first = index_of(begin);
  const std::size_t count = index_of(std::max(begin, end - 1)) + 1 - first;
  for (std::size_t i = 0; i < count && first + i < bins_.size(); ++i) {
    int& deepest = bins_[first + i].deepest;
    deepest =
        std::max(deepest, depth - static_cast<int>(static_cast<std::size_t>(depth) * i / count));
  }
}

}  // namespace launchbench::watch
