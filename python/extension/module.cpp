// The module launchbench._native. launchbench/_native.pyi describes its functions.
#include "interpreter.hpp"

#include <array>
#include <system_error>

#include "core/build_info.hpp"
#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "device/gpu.hpp"
#include "launchbench/detail.hpp"
#include "os/output_file.hpp"
#include "os/rank.hpp"
#include "recording/recording.hpp"
#include "results/conclusions/conclusions.hpp"
#include "results/document.hpp"
#include "results/operations.hpp"
#include "results/wire.hpp"
#include "watch/analysis.hpp"
#include "watch/document.hpp"

namespace launchbench::python {
namespace {

void raise_own(const char* type, const char* message) {
  const Object errors(PyImport_ImportModule("launchbench._errors"));
  const Object found(errors ? PyObject_GetAttrString(errors.get(), type) : nullptr);
  if (found) PyErr_SetString(found.get(), message);
}

// Most functions take one JSON text and return another, which keeps conversions out of C++.
template <Json (*Function)(const Json&)>
PyObject* through_json(PyObject* /*module*/, PyObject* text) {
  return entry_point([&] {
    const char* request = PyUnicode_AsUTF8AndSize(text, nullptr);
    if (request == nullptr) pass_on_error();
    return to_python(to_text(Function(Json::parse(request))));
  });
}

Json document(const Json& request) {
  std::vector<Outcome> outcomes;
  for (const Json& row : request.at("rows")) {
    Outcome outcome = row.contains("outcome")
                          ? wire::decode_outcome(row["outcome"])
                          : Outcome{.name = row.at("name"),
                                    .status = row.at("failed") ? Status::failed : Status::skipped,
                                    .reason = row.at("reason"),
                                    .provenance = {.own = true}};
    for (const Json& note : row.value("notes", Json::array())) {
      outcome.readings.note(note.at(0), note.at(1));
    }
    outcome.provenance.text_axes = row.value("text_axes", TextAxes{});
    outcomes.push_back(std::move(outcome));
  }
  std::vector<MeasurementFamily> families = families_of_operations();
  for (const Json& each : request.at("families")) {
    families.push_back({each.at("name"), each.at("title"), each.at("description")});
  }
  return watch::document_with(request.at("watched"), request.at("context"), std::move(outcomes),
                              std::move(families), request.at("anonymize"));
}

Json conclusions(const Json& whole) {
  Json sentences = Json::array();
  for (const Json& finding : whole.at("findings")) sentences.push_back(finding.at("text"));
  for (const Json& row : whole.at("measurements")) {
    for (const std::string& sentence : word_comparison(row)) sentences.push_back(sentence);
  }
  return sentences;
}

Json watched_summary(const Json& entry) { return watch::summary(entry); }

Json figure_text(const Json& figure) { return format_value(figure.at(0), figure.at(1)); }

Json sweep_suffixes(const Json& request) {
  std::vector<SweepAxis> axes;
  for (const auto& [name, values] : request.items()) {
    SweepAxis& added = axes.emplace_back(SweepAxis{name, {}});
    for (const Json& value : values) {
      added.values.push_back(value.is_string() ? SweepValue(value.get<std::string>())
                                               : SweepValue(value.get<double>()));
    }
  }
  Json suffixes = Json::array();
  for (const NamedPoint& each : points_of(axes)) suffixes.push_back(each.suffix);
  return suffixes;
}

PyObject* write(PyObject* /*module*/, PyObject* arguments) {
  return entry_point([&] {
    const char* path = nullptr;
    const char* whole = nullptr;
    if (PyArg_ParseTuple(arguments, "ys", &path, &whole) == 0) pass_on_error();
    try {
      OutputFile(path).commit(serialise(Json::parse(whole)));
    } catch (const std::runtime_error& error) {
      PyErr_SetObject(PyExc_OSError, to_python(error.what()).get());
      pass_on_error();
    }
    return none();
  });
}

PyObject* gpu_count(PyObject* /*module*/, PyObject* /*nothing*/) {
  return entry_point([] { return own(PyLong_FromLong(count_gpus())); });
}

PyObject* rank_count(PyObject* /*module*/, PyObject* /*nothing*/) {
  return entry_point([] { return own(PyLong_FromLong(find_rank().value_or(Rank{}).size)); });
}

PyObject* make_module() {
  static auto functions = std::to_array<PyMethodDef>(
      {{"measure", measure, METH_O, nullptr},
       {"attach", attach, METH_NOARGS, nullptr},
       {"wrapper_of", wrapper_of, METH_O, nullptr},
       {"call_as_a_wait", call_as_a_wait, METH_VARARGS, nullptr},
       {"start_tally", start_tally, METH_NOARGS, nullptr},
       {"take_tally", take_tally, METH_O, nullptr},
       {"stack_of", stack_of, METH_VARARGS, nullptr},
       {"start_watching", start_watching, METH_O, nullptr},
       {"watched_so_far", watched_so_far, METH_O, nullptr},
       {"finish_watching", finish_watching, METH_O, nullptr},
       {"watched_summary", through_json<watched_summary>, METH_O, nullptr},
       {"count_gpus", gpu_count, METH_NOARGS, nullptr},
       {"count_ranks", rank_count, METH_NOARGS, nullptr},
       {"document", through_json<document>, METH_O, nullptr},
       {"conclusions", through_json<conclusions>, METH_O, nullptr},
       {"figure_text", through_json<figure_text>, METH_O, nullptr},
       {"sweep_suffixes", through_json<sweep_suffixes>, METH_O, nullptr},
       {"write", write, METH_VARARGS, nullptr},
       {}});
  static PyModuleDef definition{PyModuleDef_HEAD_INIT,
                                "launchbench._native",
                                nullptr,
                                -1,
                                functions.data(),
                                nullptr,
                                nullptr,
                                nullptr,
                                nullptr};
  return entry_point([] {
    the_recorder().attach();  // A failure is reported when something needs the recorder.
    Object made = own(PyModule_Create(&definition));
    if (PyModule_AddObjectRef(made.get(), "version", to_python(build_info::version).get()) != 0) {
      pass_on_error();
    }
    return made;
  });
}

}  // namespace

void raise_current_exception() {
  try {
    throw;
  } catch (const PythonError&) {  // NOLINT(bugprone-empty-catch): it is set already
  } catch (const NoGpu& error) {
    raise_own("NoGpuError", (std::string("no usable GPU: ") + error.what()).c_str());
  } catch (const UsageError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    raise_own("MeasurementError", error.what());
  } catch (...) {
    raise_own("MeasurementError", "the measurement was stopped");
  }
}

}  // namespace launchbench::python

// The import wraps it a moment later, when the loader's lock is no longer held.
bool launchbench::detail::leaves_the_driver_unwrapped() { return true; }

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python chooses the name
PyMODINIT_FUNC PyInit__native() { return launchbench::python::make_module(); }
