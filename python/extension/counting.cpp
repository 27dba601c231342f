// The recorder's counts, for find_waits, no_waits and expect. See _native.pyi.
#include "interpreter.hpp"

#include <array>

#include "device/gpu.hpp"
#include "recording/tally.hpp"

namespace launchbench::python {
namespace {

Object file_name(const std::string& name) {
  return own(PyUnicode_DecodeFSDefaultAndSize(name.data(), static_cast<Py_ssize_t>(name.size())));
}

void append(const Object& list, const Object& item) {
  if (PyList_Append(list.get(), item.get()) != 0) pass_on_error();
}

}  // namespace

PyObject* attach(PyObject* /*module*/, PyObject* /*nothing*/) {
  return entry_point([] {
    if (the_recorder().attach() != nullptr) count_gpus();  // which explains a missing driver
    const std::string warning = take_warning_of_the_heap();
    if (!warning.empty() && PyErr_WarnEx(PyExc_RuntimeWarning, warning.c_str(), 1) != 0)
      pass_on_error();
    const unsigned troubles = attach_recorder().troubles;
    return own(PyBool_FromLong((troubles & recorder::trouble::unknown_python) == 0 ? 1 : 0));
  });
}

PyObject* wrapper_of(PyObject* /*module*/, PyObject* address) {
  return entry_point([&] {
    void* function = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred() != nullptr) pass_on_error();
    return own(PyLong_FromVoidPtr(the_recorder().wrapper_of(function)));
  });
}

PyObject* call_as_a_wait(PyObject* /*module*/, PyObject* arguments) {
  const char* name = nullptr;
  PyObject* function = nullptr;
  PyObject* passed_on = nullptr;
  if (PyArg_ParseTuple(arguments, "sOO!", &name, &function, &PyTuple_Type, &passed_on) == 0)
    return nullptr;
  const std::int64_t begin = the_recorder().begin_wait();
  PyObject* result = PyObject_CallObject(function, passed_on);
  the_recorder().end_wait(begin, name);
  return result;
}

PyObject* start_tally(PyObject* /*module*/, PyObject* /*nothing*/) {
  return entry_point([] { return to_capsule(std::make_unique<Tally>()); });
}

PyObject* take_tally(PyObject* /*module*/, PyObject* capsule) {
  return entry_point([&] {
    constexpr std::array names{"launch", "copy", "wait", "allocation", "query"};
    auto& tally = from_capsule<Tally>(capsule);
    Object entries = own(PyList_New(0));
    if (tally.recording().is_in_a_child()) return entries;
    for (const Tallied& each : tally.take()) {
      const recorder::ThreadInfo thread = tally.recording().log().thread(each.thread);
      append(entries, own(Py_BuildValue("(sIiOOOOL)", names.at(static_cast<std::size_t>(each.what)),
                                        each.stack, thread.tid, to_python(thread.name.data()).get(),
                                        each.has_borrowed_stack ? Py_True : Py_False,
                                        each.loads_code ? Py_True : Py_False,
                                        to_python(each.call).get(), each.count)));
    }
    return entries;
  });
}

PyObject* stack_of(PyObject* /*module*/, PyObject* arguments) {
  return entry_point([&] {
    PyObject* capsule = nullptr;
    unsigned id = 0;
    if (PyArg_ParseTuple(arguments, "OI", &capsule, &id) == 0) pass_on_error();
    const Stack& stack = from_capsule<Tally>(capsule).stacks()[id];
    const Object frames = own(PyList_New(0));
    for (const Location* frame : stack.frames) {
      append(frames, own(Py_BuildValue("(OiO)", file_name(frame->file).get(), frame->line,
                                       to_python(frame->function).get())));
    }
    return own(Py_BuildValue("(On)", frames.get(), static_cast<Py_ssize_t>(stack.own_index)));
  });
}

}  // namespace launchbench::python
