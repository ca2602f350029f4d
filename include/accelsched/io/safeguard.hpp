#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <accelsched/io/snapshot.hpp>

namespace accelsched::io {

/// An observer that lets a host outlive `std::bad_alloc` in a scheduler with nothing lost. It keeps
/// a snapshot and the calls since, and takes a new one when there are more calls than it has rows.
/// The policies must answer the same when they are shown the same again.
class Safeguard : public detail::Tap {
 public:
  /// `next` is the host's own observer, if it has one.
  explicit Safeguard(Observer* next = nullptr) : Tap(next) {}

  /// The scheduler as it was before the call that ran out of memory, to replace it with. If there
  /// is still too little memory it throws, and can be called again.
  [[nodiscard]] Scheduler recover() {
    if (!base_) throw InvalidInput("the safeguard has not seen a scheduler's call");
    Observer unheard;  // the host has heard of these calls' effects already
    SchedulerOptions options = base_->options;
    options.observer = &unheard;
    Scheduler scheduler = restore_scheduler(base_->snapshot, options, base_->order, base_->policy);
    detail::Reception& reception = detail::reception_of(scheduler);
    for (std::size_t at = 0; at < made_; ++at)
      std::visit([&](const auto& call) { static_cast<void>(reception.make(call)); }, calls_[at]);
    reception.engine().books.options.observer = base_->options.observer;
    return scheduler;
  }

 private:
  static constexpr std::size_t fewest_calls = 256;

  struct Base {
    Snapshot snapshot;
    SchedulerOptions options;
    AnyOrder order;
    AnyPolicy policy;
  };

  void before(const detail::Engine& engine, const detail::calls::Any& call) override {
    const detail::Books& books = engine.books;
    const std::size_t rows =
        books.cluster.node_count() + books.cluster.allocation_count() + books.jobs.size();
    if (is_behind_ || made_ > fewest_calls + rows) {
      base_ = Base{detail::snapshot_of(engine), books.options, books.order, books.policy};
      made_ = 0;
      is_behind_ = false;
    }
    calls_.resize(made_);
    calls_.push_back(call);
  }

  void after(const detail::Engine& /*engine*/, const detail::calls::Any& /*call*/,
             const detail::Reply& reply) noexcept override {
    is_behind_ = std::holds_alternative<detail::Interrupted>(reply);
    if (!is_behind_ && !std::holds_alternative<detail::Rejected>(reply)) ++made_;
  }

  std::optional<Base> base_;
  std::vector<detail::calls::Any> calls_;
  std::size_t made_ = 0;
  /// Whether the scheduler has changed in a way that the calls do not repeat.
  bool is_behind_ = true;
};

}  // namespace accelsched::io
