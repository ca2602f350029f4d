#include "convert.hpp"

#include <accelsched/cluster/refusal.hpp>

#include "record.hpp"
#include "records.hpp"

namespace accelsched::python {

std::string Label::text() const {
  return record.empty() ? std::string(name) : std::string(record) + '.' + std::string(name);
}

void wrong_type(Label label, std::string_view expected, nb::handle given) {
  std::string text = label.text() + " must be " + std::string(expected) + ", not ";
  if (PyType_Check(given.ptr())) text += "the class ";
  const nb::handle type = PyType_Check(given.ptr()) ? given : given.type();
  text += given.is_none() ? "None" : nb::str(type.attr("__name__")).c_str();
  if (is_record<Refusal>(given)) text += ": " + to_string(from_python<Refusal>(given, label));
  throw nb::type_error(text.c_str());
}

void wrong_value(Label label, const std::string& cause) {
  throw InvalidInput(label.text() + ": " + cause);
}

bool Convert<bool>::read(nb::handle given, Label label) {
  // A comparison of NumPy's gives a type of its own.
  const bool is_numpys = std::string_view{Py_TYPE(given.ptr())->tp_name}.starts_with("numpy.bool");
  if (!PyBool_Check(given.ptr()) && !is_numpys) wrong_type(label, "True or False", given);
  return static_cast<bool>(nb::bool_(given));
}

nb::object Convert<bool>::write(const bool& value) { return nb::bool_(value); }

double Convert<double>::read(nb::handle given, Label label) {
  if (PyBool_Check(given.ptr()) || PyNumber_Check(given.ptr()) == 0)
    wrong_type(label, "a number", given);
  return PyFloat_AsDouble(run_python([&] { return PyNumber_Float(given.ptr()); }).ptr());
}

nb::object Convert<double>::write(const double& value) { return nb::float_(value); }

std::string Convert<std::string>::read(nb::handle given, Label label) {
  if (!nb::isinstance<nb::str>(given)) wrong_type(label, "a str", given);
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(given.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<std::size_t>(size)};
}

nb::object Convert<std::string>::write(const std::string& value) {
  return to_python<std::string_view>(value);
}

nb::object Convert<std::string_view>::write(std::string_view value) {
  return checked(
      PyUnicode_DecodeUTF8(value.data(), static_cast<Py_ssize_t>(value.size()), "replace"));
}

nb::object whole_number(nb::handle given, Label label, long long least, unsigned long long most) {
  if (PyBool_Check(given.ptr()) || PyIndex_Check(given.ptr()) == 0)
    wrong_type(label, "an int", given);
  nb::object number = run_python([&] { return PyNumber_Index(given.ptr()); });
  if (number < nb::int_(least)) wrong_value(label, "must be at least " + std::to_string(least));
  if (number > nb::int_(most)) wrong_value(label, "must be at most " + std::to_string(most));
  return number;
}

nb::tuple items_of(nb::handle given, Label label) {
  if (PyTuple_CheckExact(given.ptr())) return nb::borrow<nb::tuple>(given);
  const bool is_iterable =
      Py_TYPE(given.ptr())->tp_iter != nullptr || PySequence_Check(given.ptr()) != 0;
  if (!is_iterable || nb::isinstance<nb::str>(given) || nb::isinstance<nb::bytes>(given) ||
      nb::isinstance<nb::dict>(given))
    wrong_type(label, "a list or a tuple", given);
  return nb::tuple(run_python([&] { return PySequence_Tuple(given.ptr()); }));
}

nb::tuple pair_of(nb::handle given, Label label) {
  nb::tuple items = items_of(given, label);
  if (items.size() != 2)
    wrong_value(label, "must be a pair, and has " + std::to_string(items.size()) + " items");
  return items;
}

nb::list entries_of(nb::handle given, Label label) {
  if (nb::isinstance<nb::dict>(given)) return nb::borrow<nb::dict>(given).items();
  if (!nb::hasattr(given, "items")) wrong_type(label, "a dict", given);
  return nb::list(run_python([&] { return PyMapping_Items(given.ptr()); }));
}

nb::object new_mapping() {
  static PythonClass frozen{"FrozenDict"};
  return frozen.blank();
}

void set_entry(nb::handle mapping, nb::handle key, nb::handle value) {
  if (PyDict_SetItem(mapping.ptr(), key.ptr(), value.ptr()) != 0) throw nb::python_error();
}

PyTypeObject* PythonClass::type() {
  if (type_ == nullptr) {
    nb::object found = from_package(name_);
    if (!found.is_type()) wrong_type({name_}, "a class", found);
    type_ = reinterpret_cast<PyTypeObject*>(found.release().ptr());
  }
  return type_;
}

nb::object PythonClass::blank() {
  return checked(type()->tp_new(type(), nb::tuple().ptr(), nullptr));
}

void PythonClass::expect_instance(nb::handle given, Label label) {
  if (has_instance(given)) return;
  const bool takes_an = std::string_view{"AEIOU"}.find(name_[0]) != std::string_view::npos;
  wrong_type(label, (takes_an ? "an " : "a ") + std::string(name_), given);
}

void set_field(nb::handle record, nb::handle name, nb::handle value) {
  if (PyObject_GenericSetAttr(record.ptr(), name.ptr(), value.ptr()) != 0) throw nb::python_error();
}

}  // namespace accelsched::python
