#pragma once

namespace accelsched::detail {

/// Returns `action()`. If that throws, calls `recover()` and lets the exception through.
template <class Action, class Recover>
auto on_exception(Action action, Recover recover) {
  try {
    return action();
  } catch (...) {
    recover();
    throw;
  }
}

}  // namespace accelsched::detail
