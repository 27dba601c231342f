#include "measure/operation/as_graph.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/statistics.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// Real kernels' gaps differ from those of empty ones by up to this share.
constexpr double gap_error = 0.4;

EmptyChain time_empty_chains(const Subject& subject) {
  load_gates(subject);
  const WorkStream stream = subject.stream_for_kernels();
  const InContext inside(stream.context);
  const auto launch = [&](bool as_graph) {
    if (!the_recorder().launch_chain(stream.handle, as_graph))
      throw StayedVoid("a graph could not be launched");
  };
  const auto time = [&](bool as_graph) {
    return time_behind_a_gate(subject, stream.handle, GateForm::kernel, [&] { launch(as_graph); })
        .count();
  };
  launch(true);  // which uploads it
  std::vector<double> savings;
  std::vector<double> graphs;
  for (int i = 0; i < 3; ++i) {
    const double in_a_stream = time(false);
    savings.push_back(in_a_stream - graphs.emplace_back(time(true)));
  }
  // The first kernel of a graph follows the one before it as in a stream.
  return {.saving = Duration(std::max(0.0, median(savings)) / (recorder::chain_length - 1)),
          .in_a_graph = Duration(median(graphs) / recorder::chain_length)};
}

}  // namespace

void add_as_graph(Readings& readings, Subject& subject, const DeviceSample& sample) {
  if (subject.behaviour.operations == 0) return;
  if (!subject.empty_chain) subject.empty_chain = time_empty_chains(subject);
  const auto [saving, in_a_graph] = *subject.empty_chain;
  const Gaps& gaps = sample.gaps;
  const Duration saved = std::min(saving * std::max(0.0, gaps.in_a_chain - 1), 0.9 * sample.time);
  const Duration estimate = sample.time - saved;

  // Streams get in each other's way by amounts that no measurement foretells. At most, a graph also
  // saves all the other gaps, and a round trip for each handover.
  const Duration unforeseen =
      ((1 + gap_error) * saving * gaps.others) +
      (gaps.handovers > 0 ? gaps.handovers * plain_round_trip(subject.meter) : 0ns);
  const Duration doubt =
      sample.uncertainty + sample.handover_error + (gap_error * saved) + unforeseen;

  std::optional<bool>& has_estimate = subject.behaviour.findings.has_graph_estimate;
  if (!has_estimate) has_estimate = unforeseen <= estimate / 10;
  if (*has_estimate) {
    readings.add("as_graph", Side::device, estimate).uncertainty = doubt.count();
  } else {
    const Duration empty = std::min((1 - gap_error) * in_a_graph * gaps.in_a_chain, estimate);
    readings.add("as_graph_at_least", Side::device, std::max(estimate - doubt, empty));
  }
}

}  // namespace launchbench
