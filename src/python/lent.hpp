#pragma once

#include <thread>

#include <accelsched/error.hpp>

#include "interpreter.hpp"

namespace accelsched::python {

/// What Python sees of a `Candidate`, a `DeviceChoice` or a `Census`. Python may keep it, though
/// the library's object lasts only for one call to the policy.
template <class Shown>
class Lent {
 public:
  /// Shows Python the object for as long as it lives.
  class Loan {
   public:
    explicit Loan(const Shown& shown) : object_(nb::cast(Lent{shown})) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { nb::inst_ptr<Lent>(object_)->shown_ = nullptr; }

    [[nodiscard]] PyObject* ptr() const { return object_.ptr(); }

   private:
    nb::object object_;
  };

  [[nodiscard]] bool is_valid() const {
    return shown_ != nullptr && thread_ == std::this_thread::get_id();
  }

  /// Returns `look(shown)`. It is invalid meanwhile, since a census calls the policy again.
  template <class Look>
  auto use(Look look) {
    if (!is_valid()) {
      throw Error(std::string("an ") + nb::type_name(nb::type<Lent>()).c_str() +
                  " is valid only in the call that gets it; keep the values that you read from it");
    }
    const auto put_back = [this](const Shown* shown) { shown_ = shown; };
    const std::unique_ptr<const Shown, decltype(put_back)> shown{std::exchange(shown_, nullptr),
                                                                 put_back};
    return look(*shown);
  }

 private:
  explicit Lent(const Shown& shown) : shown_(&shown) {}

  const Shown* shown_;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace accelsched::python
