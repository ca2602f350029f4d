#pragma once

#include <deque>

#include "bind.hpp"

namespace accelsched::python {

/// The method `decide`, for a holder with `undelivered` decisions and `tell_observer()`.
///
/// The scheduler has acted on its decisions already. So if Ctrl-C or the observer raises before
/// they are returned, the next call returns them, and asks to be made again at once.
template <class Holder, class Decided>
Result<Decided> decide(Holder& holder, Argument<Time> given) {
  const Time now = given.read("now");
  std::deque<Decided>& undelivered = holder.undelivered;
  Decided decided;
  {
    const Lock::Entry entry{*holder.lock, Access::write};
    auto& scheduler = holder.get();
    if (undelivered.empty()) {
      decided = scheduler.decide(now);
    } else {
      decided = std::move(undelivered.front());
      undelivered.pop_front();
      decided.next_call = now;
    }
  }
  const auto deliver = [&] {
    holder.tell_observer();
    Result<Decided> result{to_python(decided)};
    check_signals();
    return result;
  };
  return detail::on_exception(deliver, [&] { undelivered.push_front(std::move(decided)); });
}

}  // namespace accelsched::python
