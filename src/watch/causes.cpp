#include "watch/causes.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace launchbench::watch {

const char* to_string(Cause cause) {
  constexpr std::array names{"kernels",     "copies", "collectives", "launches", "waits",
                             "allocations", "input",  "host_work",   "tracer",   "unknown"};
  return names.at(static_cast<std::size_t>(cause));
}

Account& Account::operator+=(const Account& other) {
  for (const Cause cause : all_causes) (*this)[cause] += other[cause];
  return *this;
}

Ns Account::total() const { return std::reduce(times_.begin(), times_.end()); }

Ns Account::work() const {
  return (*this)[Cause::kernels] + (*this)[Cause::copies] + (*this)[Cause::collectives];
}

Cause Account::largest_on_the_host() const {
  return std::ranges::max(host_causes, {}, [&](Cause cause) { return (*this)[cause]; });
}

Cause Account::limit(bool is_paced_by_host) const {
  const bool is_mostly_busy = 4 * (total() - work()) < total();
  const auto time_of = [&](Cause cause) { return (*this)[cause]; };
  const Ns late =
      std::transform_reduce(host_causes.begin(), host_causes.end(), Ns{0}, std::plus{}, time_of);
  if (is_mostly_busy && is_paced_by_host && 10 * late >= total()) return largest_on_the_host();
  const Cause largest = std::ranges::max(all_causes, {}, [&](Cause cause) {
    return is_work(cause) == is_mostly_busy ? (*this)[cause] : -1;
  });
  return (*this)[largest] > 0 ? largest : Cause::unknown;
}

}  // namespace launchbench::watch
