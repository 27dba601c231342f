// The rows that a user's operations, comparisons and sweeps get.
#include "results/operations.hpp"

#include "app/catalogue/catalogue.hpp"
#include "core/errors.hpp"
#include "core/names.hpp"
#include "measure/operation/comparison.hpp"
#include "measure/operation/latency.hpp"
#include "measure/operation/notes.hpp"
#include "measure/operation/study.hpp"
#include "measure/queue/queue.hpp"

namespace launchbench {
namespace {

using namespace std::chrono_literals;
using SetUp = std::function<Operation()>;

// An operation that has been set up anew. Its behaviour is studied once for all its rows.
class FreshSubject {
 public:
  FreshSubject(MeterState& meter, const std::string& key, const SetUp& set_up)
      : operation_(set_up()), work_(meter.bind(operation_)), subject_(meter, work_) {
    known_ = &meter.config().calibration->once("behaviour of " + key, [&] {
      study(subject_, 1s);
      return subject_.behaviour;
    });
    if (work_.calls_made() == 0) resume_study(subject_, *known_);
  }
  ~FreshSubject() { known_->findings = subject_.behaviour.findings; }
  FreshSubject(const FreshSubject&) = delete;
  FreshSubject& operator=(const FreshSubject&) = delete;

  Subject& subject() { return subject_; }
  [[nodiscard]] const Operation& operation() const { return operation_; }

 private:
  Operation operation_;
  BoundOperation work_;
  Subject subject_;
  Behaviour* known_ = nullptr;
};

Readings depth_of_operation(FreshSubject& fresh) {
  Behaviour behaviour = fresh.subject().behaviour;
  Readings readings =
      measure_depth(fresh.subject().meter.config(), {fresh.operation()}, 1, behaviour);
  if (std::exchange(behaviour.other_streams, 0) > 0) {
    readings.note("other_streams",
                  "The operation queues work in a stream other than the one it is given. Only the "
                  "given stream is held for this count.");
  }
  return readings.merge(notes_on(behaviour));
}

void add_rows(const std::string& operation, const NamedPoint& point, const SetUp& set_up) {
  const std::string key = operation + point.suffix;
  const auto add = [&](const char* family, const std::string& axes, std::optional<Duration> budget,
                       const std::function<Readings(FreshSubject&)>& measure) {
    add_measurement({.name = family + ("/" + key) + axes,
                     .is_timing = budget.has_value(),
                     .body =
                         [=] {
                           MeterState meter;
                           FreshSubject fresh(meter, key, set_up);
                           return measure(fresh);
                         },
                     .provenance = of_operation(operation, family, point.texts),
                     .budget = budget});
  };
  add("latency", "", 20s, [](FreshSubject& fresh) { return measure_latency(fresh.subject()); });
  add("depth", "", std::nullopt, depth_of_operation);
  for (const int launches : {1, 16, 256, 2048}) {
    add("burst", axis("launches", launches), 500ms, [launches](FreshSubject& fresh) {
      return measure_burst(fresh.subject(), launches).merge(notes_on(fresh.subject().behaviour));
    });
  }
}

void add_pair(const std::string& name, const SetUp& set_up_a, const SetUp& set_up_b,
              std::size_t candidates, const TextAxes& texts = {}) {
  add_measurement({.name = "compare/" + name,
                   .is_timing = true,
                   .body =
                       [=] {
                         MeterState meter;
                         FreshSubject a(meter, "A in " + name, set_up_a);
                         FreshSubject b(meter, "B in " + name, set_up_b);
                         return compare_once(a.subject(), b.subject(), static_cast<int>(candidates),
                                             60ms);
                       },
                   .provenance = {.own = true, .text_axes = texts}});
}

void for_each_point(const std::string& name, const std::vector<SweepAxis>& axes,
                    const std::function<void(const NamedPoint&)>& add) {
  try {
    for (const NamedPoint& each : points_of(axes)) add(each);
  } catch (const UsageError& error) {
    refuse_registration("in the sweep '" + name + "', " + error.what());
  }
}

SetUp set_up_at(const SweepSetUp& set_up, const SweepPoint& point) {
  return [=] { return set_up(point); };
}

}  // namespace

void add_operation(const std::string& name, const SetUp& set_up) { add_rows(name, {}, set_up); }

void add_operation(const std::string& name, const std::vector<SweepAxis>& axes,
                   const SweepSetUp& set_up) {
  for_each_point(name, axes, [&](const NamedPoint& each) {
    add_rows(name, each, set_up_at(set_up, each.point));
  });
}

void add_comparison(const std::string& name, const SetUp& set_up_a, const SetUp& set_up_b) {
  add_pair(name, set_up_a, set_up_b, 1);
}

void add_comparison(const std::string& name, const SetUp& set_up_baseline,
                    const std::vector<std::pair<std::string, SetUp>>& candidates) {
  if (candidates.empty()) refuse_registration("the comparison '" + name + "' has no candidates");
  for (const auto& [label, set_up] : candidates) {
    add_pair(name + axis("candidate", label), set_up_baseline, set_up, candidates.size(),
             {{"candidate", label}});
  }
}

void add_comparison(const std::string& name, const std::vector<SweepAxis>& axes,
                    const SweepSetUp& set_up_a, const SweepSetUp& set_up_b) {
  for_each_point(name, axes, [&](const NamedPoint& each) {
    add_pair(name + each.suffix, set_up_at(set_up_a, each.point), set_up_at(set_up_b, each.point),
             1, each.texts);
  });
}

}  // namespace launchbench
