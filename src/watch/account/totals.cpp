#include "watch/account/totals.hpp"

#include <bit>
#include <numeric>

namespace launchbench::watch {
namespace {

constexpr unsigned kept_bits = 6;
constexpr std::uint64_t classes_in_an_octave = 1U << (kept_bits - 1);

}  // namespace

SiteTotals& SiteTotals::operator+=(const SiteTotals& other) {
  calls += other.calls;
  launches += other.launches;
  waits += other.waits;
  allocations += other.allocations;
  pauses += other.pauses;
  host += other.host;
  device += other.device;
  idle += other.idle;
  paused += other.paused;
  loading += other.loading;
  error += other.error;
  return *this;
}

void Histogram::add(Ns time) {
  const auto value = static_cast<std::uint64_t>(std::max<Ns>(time, 0));
  const auto dropped = static_cast<std::uint64_t>(std::bit_width(value >> kept_bits));
  const std::size_t index = (dropped * classes_in_an_octave) + (value >> dropped);
  if (index >= counts_.size()) counts_.resize(index + 1);
  ++counts_[index];
}

Histogram& Histogram::operator+=(const Histogram& other) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (std::size_t i = 0; i < other.counts_.size(); ++i) counts_[i] += other.counts_[i];
  return *this;
}

std::optional<Ns> Histogram::median() const {
  std::int64_t left = std::reduce(counts_.begin(), counts_.end());
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    left -= 2 * counts_[index];
    if (left > 0) continue;
    const std::size_t dropped = std::max<std::size_t>(index / classes_in_an_octave, 1) - 1;
    return static_cast<Ns>((((2 * (index - (dropped * classes_in_an_octave))) + 1) << dropped) / 2);
  }
  return std::nullopt;
}

Totals& Totals::operator+=(const Totals& other) {
  account += other.account;
  savings += other.savings;
  sites.resize(std::max(sites.size(), other.sites.size()));
  for (std::size_t i = 0; i < other.sites.size(); ++i) sites[i] += other.sites[i];
  for (const auto& [place, wait] : other.waits) {
    WaitTotals& own = waits[place];
    own = {own.count > 0 ? own.site : wait.site, own.count + wait.count,
           own.blocked + wait.blocked};
  }
  leads += other.leads;
  deepest = std::max(deepest, other.deepest);
  work += other.work;
  untimed += other.untimed;
  estimated += other.estimated;
  confirmed += other.confirmed;
  blocked_launches += other.blocked_launches;
  emptying_waits += other.emptying_waits;
  receiving += other.receiving;
  return *this;
}

}  // namespace launchbench::watch
