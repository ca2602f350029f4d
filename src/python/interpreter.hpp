#pragma once

// The few things that the bindings ask of the interpreter itself.

#include <array>
#include <chrono>

#include <nanobind/nanobind.h>

namespace accelsched::python {

namespace nb = nanobind;

/// Something that `accelsched/__init__.py` has imported, such as a record's class.
nb::object from_package(const char* name);

/// A name for `call_method` or `getattr`. It is never freed.
nb::handle interned(const char* name);

/// Calls `arguments[0].name(*arguments[1:])`.
nb::object call_method(nb::handle name, PyObject* const* arguments, std::size_t count);

template <class... Arguments>
nb::object call_method(nb::handle self, nb::handle name, const Arguments&... arguments) {
  const std::array<PyObject*, 1 + sizeof...(Arguments)> all{self.ptr(), arguments.ptr()...};
  return call_method(name, all.data(), all.size());
}

/// Calls `function(*arguments, **keywords)`.
nb::object call(nb::handle function, const nb::tuple& arguments, nb::handle keywords = {});

/// Takes over the result of a function of Python's C API, or throws its error.
nb::object checked(PyObject* result);

/// At exit, Python before 3.14 unwinds a daemon thread that waits for the GIL. C++ frames would
/// then free objects without it, or abort. So the thread goes to sleep here, for good.
struct ExitGuard {
  ExitGuard() = default;
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();

  bool has_returned = false;
};

/// As `checked(call())`, for a function that may run Python code.
template <class Call>
nb::object run_python(Call call) {
  ExitGuard guard;
  PyObject* result = call();
  guard.has_returned = true;
  return checked(result);
}

/// For an attribute of the user's, which may be a property.
nb::object attribute(nb::handle object, nb::handle name);

/// Lets other Python threads run for as long as it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

  /// Throws if a signal handler does, as Ctrl-C's will. It takes the GIL only ten times a second,
  /// since a busy thread keeps it for 5 ms.
  void check_signals();

 private:
  void retake();

  PyThreadState* state_ = PyEval_SaveThread();
  std::chrono::steady_clock::time_point checked_ = std::chrono::steady_clock::now();
};

/// Throws if a signal handler does. The caller has the GIL.
void check_signals();

/// Turns a value that contains itself into a `RecursionError`. Python's own limit allows for
/// smaller frames than ours.
class NestingGuard {
 public:
  NestingGuard();
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;
  ~NestingGuard();
};

}  // namespace accelsched::python
