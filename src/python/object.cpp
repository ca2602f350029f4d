#include "object.hpp"

#include <algorithm>

#include <accelsched/detail/on_exception.hpp>
#include <accelsched/error.hpp>

namespace accelsched::python {
namespace {

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  for (const nb::object& held : nb::inst_ptr<Object>(self)->retained.objects) Py_VISIT(held.ptr());
  return 0;
}

}  // namespace

Lock::Entry::Entry(Lock& lock, Access access)
    : lock_(lock), is_outermost_(lock.holder_ != std::this_thread::get_id()) {
  if (is_outermost_) {
    lock.wait_for_turn();
    lock.holder_ = std::this_thread::get_id();
    lock.allows_reads_ = access != Access::write;
  } else if (!lock.allows_reads_) {
    throw Error("a policy or an order may not use the scheduler that is calling it");
  } else if (access != Access::read) {
    throw Error(
        "a policy or an observer may only read the cluster or scheduler that is calling it");
  }
}

Lock::Entry::~Entry() {
  if (is_outermost_) lock_.holder_ = {};
}

void Lock::wait_for_turn() {
  if (holder_ == std::thread::id{} && line_.empty()) return;
  const std::thread::id self = std::this_thread::get_id();
  const auto leave_line = [&] { line_.erase(std::ranges::find(line_, self)); };
  line_.push_back(self);
  while (holder_ != std::thread::id{} || line_.front() != self) {
    {
      const WithoutGil released;
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    detail::on_exception(check_signals, leave_line);
  }
  leave_line();
}

// There is no `tp_clear`: a cycle has to pass through some object of the user's, which has one.
nb::type_slots collectable() {
  static std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(traverse)}, {}}};
  return {slots.data()};
}

}  // namespace accelsched::python
