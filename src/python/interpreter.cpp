#include "interpreter.hpp"

#include <thread>

#include <accelsched/detail/on_exception.hpp>

namespace accelsched::python {
namespace {

/// Makes a call into the interpreter that may wait for the GIL. At exit, Python before 3.14 unwinds
/// a daemon thread that does so, which aborts the process from within C++. The thread sleeps
/// instead.
template <class Call>
auto surviving_exit(Call call) {
  return detail::on_exception(call, [] {
    for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
  });
}

}  // namespace

nb::object from_package(const char* name) {
  return checked(PyImport_ImportModule("accelsched")).attr(name);
}

nb::handle interned(const char* name) {
  return checked(PyUnicode_InternFromString(name)).release();
}

nb::object call_method(nb::handle name, PyObject* const* arguments, std::size_t count) {
  return checked(surviving_exit(
      [&] { return PyObject_VectorcallMethod(name.ptr(), arguments, count, nullptr); }));
}

nb::object call(nb::handle function, const nb::tuple& arguments, nb::handle keywords) {
  return checked(surviving_exit(
      [&] { return PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()); }));
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

WithoutGil::~WithoutGil() {
  surviving_exit([this] { PyEval_RestoreThread(state_); });
}

void WithoutGil::check_signals() {
  const auto now = std::chrono::steady_clock::now();
  if (now - checked_ < std::chrono::milliseconds{100}) return;
  checked_ = now;
  surviving_exit([this] { PyEval_RestoreThread(state_); });
  detail::on_exception(python::check_signals, [] { PyEval_SaveThread(); });
  PyEval_SaveThread();
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace accelsched::python
