#include "watch/calls/durations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace launchbench::watch {
namespace {

constexpr double weight_of_the_past = 16;         // samples
constexpr std::size_t nearest = 5;                // samples
constexpr double shortest_interruption = 30'000;  // as by another process's turn on the GPU
constexpr Ns shortest_work = 2000;
constexpr double longest_sample = 1e13;

// Work with no sample is taken to be quick, so that the waits show the rest as unknown.
Ns guess(const Record& work) {
  if (is_launch(work.kind)) return shortest_work;
  const double bytes_per_ns = work.has(recorder::flag::host_memory) ? 50 : 2000;
  return shortest_work +
         std::llround(std::min(static_cast<double>(work.subject) / bytes_per_ns, longest_sample));
}

// A copy that blocks has no samples, and its own call times it. A small one's sample is mostly the
// change between the gate's engine and the copy's.
Ns longest_copy(const Record& copy) {
  constexpr double bytes_per_ns = 1;
  return shortest_work +
         std::llround(std::min(static_cast<double>(copy.subject) / bytes_per_ns, longest_sample));
}

double time_of(const Record& sample) {
  return std::clamp(static_cast<double>(sample.subject) - sample.stack, 0.0, longest_sample);
}

}  // namespace

void Durations::survey(std::span<const Record* const> samples) {
  nearby_.clear();
  for (const Record* sample : samples) {
    Series& series = nearby_[sample->shape];
    series.launched.push_back(static_cast<Ns>(sample->stream));
    series.times.push_back(time_of(*sample));
  }
  for (auto& [shape, series] : nearby_) {
    std::vector<double> sorted = series.times;
    if (const auto past = by_shape_.find(shape); past != by_shape_.end())
      sorted.push_back(past->second.value);
    std::ranges::sort(sorted);
    series.usual = sorted[(sorted.size() - 1) / 2];
    // Launches of one shape may differ, so only the few that stand far above the rest are doubted.
    series.ceiling = (2 * sorted[(sorted.size() - 1) * 49 / 50]) + shortest_interruption;
    std::ranges::replace_if(
        series.times, [ceiling = series.ceiling](double time) { return time > ceiling; },
        series.usual);
  }
}

std::optional<double> Durations::nearby_mean(const Record& work) {
  const auto found = nearby_.find(work.shape);
  if (found == nearby_.end() || found->second.launched.size() < nearest) return std::nullopt;
  auto& [launched, times, usual, ceiling, passed] = found->second;
  while (passed < launched.size() && launched[passed] < work.begin) ++passed;
  const std::size_t end = std::clamp(passed + (nearest / 2) + 1, nearest, launched.size());
  const auto nearby = std::span(times).subspan(end - nearest, nearest);
  return std::reduce(nearby.begin(), nearby.end()) / nearest;
}

void Durations::add(Means& means, std::uint64_t key, double time) const {
  if (means.size() >= most_shapes && !means.contains(key)) return;
  Mean& mean = means[key];
  if (mean.generation != generation_) mean.weight = std::min(mean.weight, weight_of_the_past);
  mean.generation = generation_;
  mean.weight += 1;
  const double before = time - mean.value;
  mean.value += before / mean.weight;
  mean.variance += ((before * (time - mean.value)) - mean.variance) / mean.weight;
}

void Durations::learn(const Record& sample, const Record* launch, SiteId site) {
  double time = time_of(sample);
  if (const auto own = nearby_.find(sample.shape);
      own != nearby_.end() && time > own->second.ceiling)
    time = own->second.usual;
  if (sample.shape == recorder::chain_in_a_stream || sample.shape == recorder::chain_in_a_graph) {
    std::optional<double>& least = chains_.at(sample.shape - 1);
    least = std::min(least.value_or(longest_sample), time / recorder::chain_length);
    return;
  }
  ++samples_;
  add(by_shape_, sample.shape, time);
  if (launch == nullptr) return;
  if (is_launch(launch->kind)) add(by_site_, site, time);
  add(by_subject_, launch->subject ^ (std::uint64_t{launch->call} << 56U), time);
}

void Durations::estimate(const Record& work, Call& call) {
  if (work.has(recorder::flag::waits)) {
    call.estimate = longest_copy(work);
    call.is_timed = true;
    return;
  }
  const auto take = [&](const Means& means, std::uint64_t key, double doubt) {
    const auto found = means.find(key);
    if (found == means.end()) return false;
    const Mean& mean = found->second;
    // A few samples may agree by chance, so a tenth of the time counts as one more deviation.
    const double spread = (mean.variance * mean.weight) + (0.01 * mean.value * mean.value);
    call.estimate = std::llround(mean.value);
    call.error = static_cast<float>((std::sqrt(spread) / mean.weight) + (doubt * mean.value));
    return true;
  };
  call.is_timed = take(by_shape_, work.shape, 0) || take(by_site_, call.site, 0.1) ||
                  take(by_subject_, work.subject ^ (std::uint64_t{work.call} << 56U), 0.3);
  if (const auto mean = nearby_mean(work)) call.estimate = std::llround(*mean);
  if (work.has(recorder::flag::download))
    call.estimate = std::min(call.estimate, longest_copy(work));
  if (call.is_timed) return;
  call.estimate = guess(work);
  call.error = static_cast<float>(call.estimate);
}

GraphGaps Durations::gaps() const {
  const auto& [in_a_stream, in_a_graph] = chains_;
  if (!in_a_stream || !in_a_graph) return {1200, 200};  // as the timeline takes them
  return {std::llround(std::max(*in_a_stream, *in_a_graph)), std::llround(*in_a_graph)};
}

}  // namespace launchbench::watch
