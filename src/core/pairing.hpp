// Ratios between things that are timed in short blocks, side by side, so that drift cancels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "launchbench/readings.hpp"

namespace launchbench {

// The sides of a round's four blocks: A B B A or B A A B, at random. Both sides then have the same
// mean position, so a steady drift favours neither.
std::array<std::size_t, 4> round_order(std::mt19937_64& random);

// One time for a side's samples in a round: their mean, with each far outlier brought in to a
// quarter from the median. The median itself would stick to the timer's steps, and make close
// sides tie.
double typical_time(std::span<const double> samples);

// The ratio of B's mean to A's, as one value for each pair. Their mean is that ratio, and their
// spread gives its interval. The pairs' own ratios would overstate it where calls differ.
std::vector<double> ratio_of_means(std::span<const double> a, std::span<const double> b);

// Whether the side that looks quicker slows down from its repetitions' first samples to their last,
// by a good part of what it seems to gain.
bool gain_wears_off(const Metric& a, const Metric& b);

enum class Change : std::uint8_t { better, worse, same, too_noisy };

// What a ratio of times says. `uncertainty` is in the ratio's own terms, and widens its interval.
Change judge_ratio(const Figure& ratio, double uncertainty);
const char* to_string(Change change);

}  // namespace launchbench
