#include "interpreter.hpp"

#include <thread>

#include <accelsched/detail/on_exception.hpp>

namespace accelsched::python {
namespace {
thread_local int nesting = 0;
}

ExitGuard::~ExitGuard() {
  while (!has_returned) std::this_thread::sleep_for(std::chrono::hours{1});
}

nb::object attribute(nb::handle object, nb::handle name) {
  return run_python([&] { return PyObject_GetAttr(object.ptr(), name.ptr()); });
}

nb::object from_package(const char* name) {
  return run_python([] { return PyImport_ImportModule("accelsched"); }).attr(name);
}

nb::handle interned(const char* name) {
  return checked(PyUnicode_InternFromString(name)).release();
}

nb::object call_method(nb::handle name, PyObject* const* arguments, std::size_t count) {
  return run_python(
      [&] { return PyObject_VectorcallMethod(name.ptr(), arguments, count, nullptr); });
}

nb::object call(nb::handle function, const nb::tuple& arguments, nb::handle keywords) {
  return run_python([&] { return PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()); });
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

WithoutGil::~WithoutGil() { retake(); }

void WithoutGil::retake() {
  ExitGuard guard;
  PyEval_RestoreThread(state_);
  guard.has_returned = true;
}

void WithoutGil::check_signals() {
  const auto now = std::chrono::steady_clock::now();
  if (now - checked_ < std::chrono::milliseconds{100}) return;
  checked_ = now;
  retake();
  detail::on_exception(python::check_signals, [] { PyEval_SaveThread(); });
  PyEval_SaveThread();
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

NestingGuard::NestingGuard() {
  constexpr int deepest = 100;
  if (nesting == deepest) {
    PyErr_SetString(PyExc_RecursionError, "an argument is nested over 100 deep");
    throw nb::python_error();
  }
  ++nesting;
}

NestingGuard::~NestingGuard() { --nesting; }

}  // namespace accelsched::python
