#include "module.hpp"

#include <accelsched/io/file_error.hpp>
#include <accelsched/probe/live.hpp>

#include "bind.hpp"

namespace accelsched::python {
namespace {

void raise_as(const char* name, const Error& error, const auto&... details) {
  const nb::object type = from_package(name);
  const nb::object raised =
      call(type, nb::make_tuple(to_python<std::string_view>(error.what()), to_python(details)...));
  PyErr_SetObject(type.ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Refused& error) {
    raise_as("Refused", error, error.refusal);
  } catch (const io::FileError& error) {
    raise_as("FileError", error, error.line(), error.column());
  } catch (const InvalidInput& error) {
    raise_as("InvalidInput", error);
  } catch (const probe::DriverError& error) {
    raise_as("DriverError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

/// Making the exception runs Python code, which Ctrl-C can interrupt.
void translate_or_pass_on(const std::exception_ptr& thrown, void* payload) {
  try {
    translate(thrown, payload);
  } catch (nb::python_error& interruption) {
    interruption.restore();
  }
}

}  // namespace

nb::object record_from(PythonClass& record, const nb::args& given, const nb::kwargs& fields) {
  if (given.size() != 1 || !record.has_instance(given[0]))
    return call(record.handle(), given, fields);
  if (fields.empty()) return given[0];
  throw nb::type_error(
      nb::str("give a {} or its fields, and not both").format(record.type()->tp_name).c_str());
}

}  // namespace accelsched::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares the parameter
NB_MODULE(_core, module) {
  using namespace accelsched::python;
  module.doc() = "The compiled part of accelsched. Import its names from the package.";
  module.attr("__version__") = ACCELSCHED_VERSION;
  // What a daemon thread or a notebook still holds at exit is no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_or_pass_on);
  import_datetime();
  bind_records(module);
  bind_policy_arguments(module);
  bind_cluster(module);
  bind_placers(module);
  bind_ranks(module);
  bind_scheduler(module);
  bind_stage_scheduler(module);
  bind_probe(module);
  bind_measuring(module);
}
