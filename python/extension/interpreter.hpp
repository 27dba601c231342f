// The little of Python's stable ABI that the extension needs, with owners and exceptions.
#pragma once

#include <Python.h>

#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

namespace launchbench::python {

// Python's error indicator is set, and says what went wrong.
struct PythonError {};

[[noreturn]] inline void pass_on_error() {
  throw PythonError{};  // NOLINT(bugprone-std-exception-baseclass)
}

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

// Takes the new reference that a call returned.
inline Object own(PyObject* result) {
  if (result == nullptr) pass_on_error();
  return Object(result);
}

inline Object attribute(PyObject* object, const char* name) {
  return own(PyObject_GetAttrString(object, name));
}

inline Object to_python(const std::string& text) {
  return own(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

inline Object none() { return Object(Py_NewRef(Py_None)); }

// A Python object that owns a C++ one.
template <class T>
Object to_capsule(std::unique_ptr<T> value) {
  const auto destroy = [](PyObject* capsule) {
    delete static_cast<T*>(PyCapsule_GetPointer(capsule, typeid(T).name()));
  };
  return own(PyCapsule_New(value.release(), typeid(T).name(), destroy));
}

template <class T>
T& from_capsule(PyObject* capsule) {
  void* pointer = PyCapsule_GetPointer(capsule, typeid(T).name());
  if (pointer == nullptr) pass_on_error();
  return *static_cast<T*>(pointer);
}

// Lets other Python threads run. The device may be waiting for one of them, in a host function.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  ~WithoutGil() { PyEval_RestoreThread(thread_); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* thread_;
};

class WithGil {
 public:
  WithGil() : state_(PyGILState_Ensure()) {}
  ~WithGil() { PyGILState_Release(state_); }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

 private:
  PyGILState_STATE state_;
};

// For a Stop: throws what a signal's handler raises, such as KeyboardInterrupt.
inline bool pass_on_signals() {
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) pass_on_error();
  return false;
}

// Sets Python's error from the C++ exception that is being handled.
void raise_current_exception();

// Runs the body of a function that Python calls.
template <class Body>
PyObject* entry_point(Body body) noexcept {
  try {
    return body().release();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

PyObject* measure(PyObject* module, PyObject* request);

PyObject* start_watching(PyObject* module, PyObject* name);
PyObject* watched_so_far(PyObject* module, PyObject* watching);
PyObject* finish_watching(PyObject* module, PyObject* watching);

PyObject* start_tally(PyObject* module, PyObject* nothing);
PyObject* take_tally(PyObject* module, PyObject* capsule);
PyObject* stack_of(PyObject* module, PyObject* arguments);
PyObject* attach(PyObject* module, PyObject* nothing);
PyObject* wrapper_of(PyObject* module, PyObject* address);
PyObject* call_as_a_wait(PyObject* module, PyObject* arguments);

}  // namespace launchbench::python
