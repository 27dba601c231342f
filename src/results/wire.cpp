#include "results/wire.hpp"

#include <nlohmann/json.hpp>

namespace nlohmann {

template <>
struct adl_serializer<launchbench::Duration> {
  static void to_json(json& out, launchbench::Duration time) { out = time.count(); }
  static void from_json(const json& in, launchbench::Duration& time) {
    time = launchbench::Duration(in.get<double>());
  }
};

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    if (!in.is_null()) value = in.get<T>();
  }
};

}  // namespace nlohmann

namespace launchbench {

// NOLINTBEGIN(misc-use-internal-linkage): found by argument-dependent lookup
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Metric, name, unit, side, repetitions, uncertainty, at_least,
                                   is_mean, candidates)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Control, setup, observed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, question, observed, evidence, documented, promised,
                                   control)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Readings, metrics, series, notes, verdict, note_codes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, own, operation, headlines, text_axes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, name, status, reason, readings, spent, provenance,
                                   is_void, lacks_a_feature, disturbed)
// NOLINTEND(misc-use-internal-linkage)

std::string wire::encode(const Outcome& value) {
  return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Outcome wire::decode_outcome(const std::string& text) {
  return nlohmann::json::parse(text).get<Outcome>();
}

}  // namespace launchbench
