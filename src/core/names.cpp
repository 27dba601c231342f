#include "core/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "core/errors.hpp"
#include "launchbench/registry.hpp"

namespace launchbench {
namespace {

constexpr std::size_t most_points = 10'000;

SweepValue parse_axis_value(std::string_view text) {
  double number = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error == std::errc{} && stop == end && std::isfinite(number)) return number;
  return std::string(text);
}

std::string axis_value_text(const std::string& axis, const SweepValue& value) {
  if (const auto* number = std::get_if<double>(&value.value)) {
    if (std::isfinite(*number)) return detail::number_text(*number);
    throw UsageError(fmt::format("the axis '{}' has a value that is not finite", axis));
  }
  const auto& text = std::get<std::string>(value.value);
  if (!text.empty() && !text.ends_with('/')) return text;
  throw UsageError(fmt::format(
      "the axis '{}' has the value '{}'. A value can't be empty or end in a slash", axis, text));
}

template <class T>
const T& value_at(const SweepPoint& point, const std::string& axis, const char* kind) {
  const auto found = point.values.find(axis);
  const T* value = found == point.values.end() ? nullptr : std::get_if<T>(&found->second.value);
  if (value == nullptr) {
    throw std::invalid_argument(fmt::format("the sweep has no axis '{}' of {}", axis, kind));
  }
  return *value;
}

}  // namespace

std::string detail::number_text(double value) {
  const bool is_whole = value == std::floor(value) && std::abs(value) < 1e18;
  return is_whole ? std::to_string(std::llround(value)) : fmt::format("{}", value);
}

double SweepPoint::number(const std::string& axis) const {
  return value_at<double>(*this, axis, "numbers");
}

const std::string& SweepPoint::text(const std::string& axis) const {
  return value_at<std::string>(*this, axis, "texts");
}

void check_name(const std::string& name) {
  if (name.find('/') == std::string::npos || name.front() == '/' || name.back() == '/' ||
      std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
    throw UsageError(fmt::format("'{}' is not a name of the form family/what", name));
  }
}

std::string_view family_of(std::string_view name) { return name.substr(0, name.find('/')); }

std::vector<std::pair<std::string, SweepValue>> axes_of(std::string_view name,
                                                        const TextAxes& texts) {
  std::vector<std::pair<std::string, SweepValue>> axes;
  while (name.find('/') != std::string_view::npos) {
    name.remove_prefix(name.find('/') + 1);
    const std::string_view part = name.substr(0, name.find('/'));
    const std::size_t colon = part.find(':');
    if (colon == 0 || colon == std::string_view::npos) continue;
    const auto given = texts.find(std::string(part.substr(0, colon)));
    if (given != texts.end() && name.substr(colon + 1).starts_with(given->second)) {
      axes.emplace_back(given->first, given->second);
      name.remove_prefix(colon + 1 + given->second.size());
      continue;
    }
    // Two colons are a C++ name, such as cub::reduce.
    if (part.substr(colon, 2) == "::") continue;
    axes.emplace_back(part.substr(0, colon), parse_axis_value(part.substr(colon + 1)));
  }
  return axes;
}

std::vector<NamedPoint> points_of(const std::vector<SweepAxis>& axes) {
  std::vector<NamedPoint> points(1);
  for (const auto& [name, values] : axes) {
    if (name.empty() || name.find_first_of("/:") != std::string::npos ||
        points.front().point.values.contains(name)) {
      throw UsageError(fmt::format(
          "'{}' can't name an axis. Give each a name of its own, with no slash or colon", name));
    }
    if (values.empty()) throw UsageError(fmt::format("the axis '{}' has no values", name));
    if (points.size() * values.size() > most_points) {
      throw UsageError("a sweep can have at most 10,000 combinations of values");
    }
    std::vector<NamedPoint> extended;
    for (const NamedPoint& earlier : points) {
      std::set<std::string> seen;
      for (const SweepValue& value : values) {
        const std::string text = axis_value_text(name, value);
        if (!seen.insert(text).second) {
          throw UsageError(fmt::format("the axis '{}' has the value {} twice", name, text));
        }
        NamedPoint& next = extended.emplace_back(earlier);
        next.suffix += axis(name, text);
        next.point.values.emplace(name, value);
        if (std::holds_alternative<std::string>(value.value)) next.texts.emplace(name, text);
      }
    }
    points = std::move(extended);
  }
  return points;
}

}  // namespace launchbench
