#include <algorithm>
#include <utility>

#include "app/console/matrix.hpp"
#include "app/console/tables.hpp"
#include "core/names.hpp"

namespace launchbench::console {
namespace {

Cells main_metrics(const Json& row) {
  const Json& metrics = row.at("metrics");
  for (const char* only : {"depth", "gap"}) {
    if (metrics.contains(only)) return {only};
  }
  if (!metrics.contains("complete")) return metric_names(row);
  Cells wanted{"call", "returned", "complete", "stream_complete"};
  // Alternatives often differ by less than the host drifts, which only their ratios are free of.
  const Json axes = row.value("axes", Json::object());
  if (axes.size() == 1 && axes.front().is_string()) {
    wanted.emplace_back(axes.contains("wait") ? "complete_ratio" : "call_ratio");
  }
  std::erase_if(wanted, [&](const std::string& name) { return !metrics.contains(name); });
  return wanted;
}

// The rows for which `key_of` gives the same, in the order of their first.
std::vector<Rows> grouped_by(const Rows& rows, Cells (*key_of)(const Json&)) {
  return grouped(rows, [&](const Json& a, const Json& b) { return key_of(a) == key_of(b); });
}

std::string without_family(const Json& row) {
  const std::string name = name_of(row);
  return name.substr(name.find('/') + 1);
}

std::vector<Cells> figure_rows(const Rows& group, const Cells& metrics) {
  std::vector<Cells> rows{metrics};
  rows.front().insert(rows.front().begin(), "");
  for (const Json* row : group) {
    Cells& cells = rows.emplace_back(Cells{without_family(*row)});
    for (const std::string& metric : metrics) cells.push_back(value_cell(*row, metric));
  }
  return rows;
}

// Rows with the same main metrics.
std::string figure_list(const Rows& group) {
  const Cells metrics = main_metrics(*group.front());
  if (group.size() > 1 && metrics.size() > 1) return table(figure_rows(group, metrics));
  Cells pieces;
  for (const Json* row : group) {
    const bool is_plain = metrics.size() == 1 && name_of(*row).starts_with(metrics.front() + "/");
    pieces.push_back(without_family(*row) +
                     (is_plain ? " = " + value_cell(*row, metrics.front())
                               : " (" + named_values(*row, metrics) + ")") +
                     (row == group.back() ? "" : ";"));
  }
  return flow(pieces);
}

// Rows with the same answer.
std::string answer_list(const Rows& group) {
  std::string list = "answer " + answer_cell(*group.front()) + ":";
  for (const Json* row : group) {
    list += " " + without_family(*row);
    if (row->contains("metrics")) list += " (" + named_values(*row, metric_names(*row)) + ")";
    if (row != group.back()) list += ",";
  }
  return wrapped(list);
}

std::string family_tables(Rows rows, const std::string& family) {
  std::string matrices;
  for (const Matrix& matrix : matrices_among(rows)) {
    const Rows members = matrix.rows();
    const std::string lines = matrix_table(matrix, family + "/", main_metrics);
    const bool is_shorter =
        members.size() > 2 && std::cmp_less_equal(std::ranges::count(lines, '\n'), members.size());
    if (!fits_page(lines) || !(is_shorter || members.front()->contains("verdict"))) continue;
    matrices += lines;
    for (const Json* row : members) std::erase(rows, row);
  }
  Rows figures;
  Rows answers;
  for (const Json* row : rows) (row->contains("verdict") ? answers : figures).push_back(row);
  std::string lines;
  for (const Rows& group : grouped_by(figures, main_metrics)) lines += figure_list(group);
  for (const Rows& group :
       grouped_by(answers, [](const Json& row) { return Cells{answer_cell(row)}; })) {
    lines += answer_list(group);
  }
  return lines + matrices;
}

std::string family_rule(const std::string& family, const Json& families) {
  std::string line = "--- " + family + "/ ";
  for (const Json& each : families) {
    if (each.at("name") == family) line += text(each.at("title")) + " ";
  }
  return line + std::string(page_width - std::min(page_width, width(line)), '-') + '\n';
}

}  // namespace

std::string compact_tables(const Rows& rows, const Json& families) {
  const auto family = [](const Json& row) { return Cells{std::string(family_of(name_of(row)))}; };
  std::string lines;
  for (const Rows& group : grouped_by(rows, family)) {
    const std::string name = family(*group.front()).front();
    lines += family_rule(name, families) + family_tables(group, name);
  }
  return lines;
}

}  // namespace launchbench::console
