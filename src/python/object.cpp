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

/// Nothing can reach the object any more, and no destructor of the library's calls a policy.
int clear(PyObject* self) {
  if (nb::inst_ready(self)) std::exchange(nb::inst_ptr<Object>(self)->retained.objects, {});
  return 0;
}

/// A daemon thread that holds the lock then never lets it go.
void expect_not_exiting() {
  if (Py_IsInitialized() == 0)
    throw Error("another thread was using the object when Python began to exit");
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
    throw Error("a policy may only read the cluster of the placer that is calling it");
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
    detail::on_exception(
        [] {
          check_signals();
          expect_not_exiting();
        },
        leave_line);
  }
  leave_line();
}

nb::type_slots collectable() {
  static std::array<PyType_Slot, 3> slots{{{Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                           {Py_tp_clear, reinterpret_cast<void*>(clear)},
                                           {}}};
  return {slots.data()};
}

}  // namespace accelsched::python
