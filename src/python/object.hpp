#pragma once

// What each class of the module has, so that Python code cannot misuse the library's object in it.

#include <array>
#include <deque>
#include <exception>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include <accelsched/detail/on_exception.hpp>

#include "interpreter.hpp"

namespace accelsched::python {

/// What a call does to the state that a `Lock` guards.
enum class Access {
  read,
  place,  ///< It writes to a placer, and only reads the cluster.
  write,
};

/// Lets one call at a time use a cluster or a scheduler. The GIL is not enough, since Python gives
/// it up within a policy, and the policy can call back. The GIL does guard the lock's own fields.
class Lock {
 public:
  /// Waits in turn for other threads. A call from within another throws, unless it only reads and
  /// the outer one leaves the state fit to read.
  class Entry {
   public:
    Entry(Lock& lock, Access access);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    Lock& lock_;
    bool is_outermost_;
  };

 private:
  void wait_for_turn();

  std::thread::id holder_;
  std::deque<std::thread::id> line_;
  bool allows_reads_ = false;
};

/// The Python objects that some C++ object uses. It only borrows them from here, where the garbage
/// collector can see them, so a policy that refers to its own scheduler does not leak.
struct Retained {
  std::vector<nb::object> objects{};
  /// The texts of a policy's objections, to which the library keeps views.
  std::set<std::string, std::less<>> texts{};
  /// Whether a copy of a policy or an order is a deep one. If not, it is the user's own object
  /// still.
  bool copies_deeply = false;
  /// If set, it gets what a policy throws, for a caller from whom the library would hide that.
  std::exception_ptr* failure = nullptr;

  nb::handle keep(nb::handle object) { return objects.emplace_back(nb::borrow(object)); }
};

/// The first base of each bound class. A class adds `get()`, which gives the library's object.
struct Object {
  /// What a method that is not `const` does.
  static constexpr Access writes = Access::write;

  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() = default;

  /// Keeps `owner`, which holds `other`, alive, and shares its lock.
  void depend_on(nb::handle owner, const Object& other) {
    retained.keep(owner);
    lock = other.lock;
  }

  Lock own_lock;
  Lock* lock = &own_lock;
  Retained retained;
};

/// For an `__init__` in two steps: makes the object at `self`, and then calls `finish` with it.
template <class Holder, class Finish, class... Arguments>
void construct(Holder* self, Finish finish, const Arguments&... arguments) {
  auto* made = new (self) Holder{arguments...};
  detail::on_exception([&] { finish(*made); }, [&] { made->~Holder(); });
}

/// For each `nb::class_` of an `Object`.
nb::type_slots collectable();

}  // namespace accelsched::python
