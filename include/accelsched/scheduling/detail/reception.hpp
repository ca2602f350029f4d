#pragma once

#include <new>
#include <type_traits>
#include <utility>

#include <accelsched/scheduling/detail/clerk.hpp>
#include <accelsched/scheduling/detail/tap.hpp>

namespace accelsched::detail {

/// The one way in to an engine. It sets the time, shows each call to the taps, and shuts for good
/// if memory runs out while the engine is changing.
class Reception {
 public:
  Reception(SchedulerOptions options, AnyOrder order, AnyPolicy policy)
      : engine_(std::move(options), std::move(order), std::move(policy)) {}

  template <class Call>
  auto make(Call call) {
    if constexpr (requires { call.now; }) expect_valid(call.now, "the time");
    Tap* taps = Tap::of(engine().books.options.observer);
    if (taps == nullptr) return carry_out(call);

    const calls::Any shown{std::move(call)};
    const auto tell = [&](const Reply& reply) {
      for (Tap* tap = taps; tap != nullptr; tap = Tap::of(tap->next_))
        tap->after(engine_, shown, reply);
    };
    for (Tap* tap = taps; tap != nullptr; tap = Tap::of(tap->next_)) tap->before(engine_, shown);
    try {
      auto result = carry_out(std::get<Call>(shown));
      tell(&result);
      return result;
    } catch (...) {
      is_shut_ || std::is_same_v<Call, calls::Decide> ? tell(Interrupted{}) : tell(Rejected{});
      throw;
    }
  }

  /// For a question that changes the engine while it is being answered.
  template <class Question>
  auto ask(Question question) {
    try {
      return question(engine());
    } catch (const std::bad_alloc&) {
      is_shut_ = true;
      throw;
    }
  }

  Engine& engine() {
    if (is_shut_) throw Error("the scheduler ran out of memory in an earlier call; restore it");
    return engine_;
  }

 private:
  template <class Call>
  auto carry_out(const Call& call) {
    return ask([&](Engine& engine) {
      const Time before = engine.books.now();
      if constexpr (requires { call.now; })
        engine.books.timeline.set_now(std::max(before, call.now));
      try {
        return Clerk{engine}(call);
      } catch (...) {
        // Any other call is checked before it changes anything but the time.
        if (!std::is_same_v<Call, calls::Decide>) engine.books.timeline.set_now(before);
        throw;
      }
    });
  }

  Engine engine_;
  bool is_shut_ = false;
};

}  // namespace accelsched::detail
