#pragma once

// The stored form of the jobs, their runs and the reclaims on them.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "references.hpp"

namespace accelsched::detail {

template <>
struct Stored<Job::Phase> : StoredUpTo<Job::Phase::running> {};

constexpr auto description(Of<AttemptNumbering> /*type*/) {
  return StoredFields<&AttemptNumbering::skips_from, &AttemptNumbering::skips_to>{};
}

constexpr auto description(Of<JobRecord> /*type*/) {
  using It = JobRecord;
  return FieldList{StoredOnly<&It::terms>{},
                   StoredOnly<&It::submitted>{},
                   StoredOnly<&It::waiting_since>{},
                   StoredOnly<&It::attempts>{},
                   StoredOnly<&It::failures>{},
                   StoredOnly<&It::times_drained>{},
                   StoredOnly<&It::is_observed>{},
                   StoredOnly<&It::is_from_offer>{},
                   StoredOnly<&It::declared_by>{},
                   StoredOnly<&It::held_back_by>{},
                   StoredOnly<&It::times_preempted>{},
                   StoredOnly<&It::failed_nodes>{},
                   StoredOnly<&It::numbering>{.since = 2},
                   StoredOnly<&It::waited_before>{.since = 2},
                   StoredOnly<&It::in_line_since>{.since = 2},
                   StoredOnly<&It::is_updated>{.since = 2},
                   StoredOnly<&It::is_foreign>{.since = 2},
                   StoredOnly<&It::times_taken_back>{.since = 2},
                   StoredOnly<&It::paused_until>{.since = 2},
                   StoredOnly<&It::times_stopped_on_trial>{.since = 2}};
}

constexpr auto description(Of<MemberAllocation> /*type*/) {
  using It = MemberAllocation;
  return FieldList{StoredOnly<&It::id>{},
                   StoredOnly<&It::usage>{},
                   StoredOnly<&It::since>{},
                   Omitted<&It::is_leaving>{},
                   StoredOnly<&It::is_clipped>{.since = 2},
                   StoredOnly<&It::is_guessed>{.since = 2}};
}

constexpr auto description(Of<Stopping> /*type*/) {
  return StoredFields<&Stopping::cause, &Stopping::next>{};
}

constexpr auto description(Of<JobEnding> /*type*/) {
  return StoredFields<&JobEnding::time, &JobEnding::cause>{};
}

template <>
struct Stored<Dependencies> {
  static void fields(auto& archive, auto& dependencies) { archive(dependencies.endings_); }
};

/// A stamp for `start_batch` follows it.
constexpr auto description(Of<Run> /*type*/) {
  return FieldList{StoredOnly<&Run::started>{},
                   StoredOnly<&Run::is_revocable>{},
                   StoredOnly<&Run::is_confirmed>{},
                   StoredOnly<&Run::members>{},
                   StoredOnly<&Run::allocations>{},
                   StoredOnly<&Run::reclaims>{},
                   StoredOnly<&Run::repair_by>{},
                   StoredOnly<&Run::is_past_limit>{},
                   StoredOnly<&Run::is_winding_down>{},
                   StoredOnly<&Run::announced>{.since = 2},
                   StoredOnly<&Run::number>{.since = 2},
                   StoredOnly<&Run::is_backfill>{.since = 2},
                   StoredOnly<&Run::last_repair_by>{.since = 2},
                   Omitted<&Run::start_batch>{},
                   Omitted<&Run::keys>{},
                   StoredOnly<&Run::stopping>{.since = 2},
                   StoredOnly<&Run::limit_reclaim>{.since = 2},
                   StoredOnly<&Run::resize_reclaim>{.since = 2},
                   StoredOnly<&Run::is_on_trial>{.since = 2}};
}

/// Version 1 has a flag for a drain in this place, with the same numbers.
template <>
struct Stored<Nomination::Kind> : StoredUpTo<Nomination::Kind::repair> {};

constexpr auto description(Of<Nomination> /*type*/) {
  using It = Nomination;
  return FieldList{StoredOnly<&It::booking>{},
                   StoredOnly<&It::promised>{},
                   StoredOnly<&It::awaits>{},
                   StoredOnly<&It::ready_by>{},
                   StoredOnly<&It::is_capped>{},
                   StoredOnly<&It::kind>{},
                   StoredOnly<&It::counts_on>{.since = 2},
                   StoredOnly<&It::is_stale>{.since = 2}};
}

template <>
struct Stored<JobClasses> {
  static void save_all(Saver& out, const JobClasses& classes) {
    std::map<std::uint64_t, const JobClass*> by_serial;
    for (const auto& [hash, job_class] : classes.by_hash_) by_serial[job_class.serial] = &job_class;
    out(by_serial.size());
    for (const auto& [serial, job_class] : by_serial) {
      out.class_numbers.emplace(serial, out.class_numbers.size());
      out(job_class->gang);
    }
  }

  static void load_all(Loader& from) {
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      from.classes.push_back(&from.engine.jobs.classes().find_or_add(from.in.take<Gang>()));
      if (from.in.version() == 1) skip_failures(from);
    }
  }

 private:
  /// Version 1 has each class's cached failures to fit: of quota, and then of room for each viewer.
  static void skip_failures(Loader& from) {
    from.in.take<std::uint64_t>();
    from.take_queue_or_null();
    while (from.in.take<bool>()) {
      from.take_queue_or_null();
      from.in.take<std::array<std::pair<std::uint64_t, Time>, 2>>();
    }
  }
};

/// What a loaded job has yet to be given by the parts that own it.
struct LoadedJob {
  JobId id{};
  Job::Phase phase{};
  std::optional<Nomination> nomination{};
  std::optional<Booking> migration_target{};
};

template <>
struct Stored<JobTable> {
  static auto& submissions(auto& jobs) { return jobs.submissions_; }

  static void save_all(Saver& out, const Engine& engine) {
    Stored<JobClasses>::save_all(out, engine.jobs.classes_);
    const auto save_if_set = [&](const auto* value) {
      value != nullptr ? out(true, *value) : out(false);
    };
    save_rows(out, engine.jobs.jobs_, [&](const Job& job) {
      out(out.class_numbers.at(job.job_class->serial), static_cast<const JobRecord&>(job),
          job.position.sequence, job.phase());
      save_if_set(job.run.get());
      if (job.run) out(engine.outbox.has_start_of(*job.run));
      save_if_set(engine.nominations.find(job));
      save_if_set(engine.migrations.target_of(job));
    });
  }

  /// Leaves every job `in_transit`, and its run in no account.
  static std::vector<LoadedJob> load_all(Loader& from) {
    Stored<JobClasses>::load_all(from);
    JobTable& jobs = from.engine.jobs;
    std::vector<LoadedJob> loaded;
    load_rows(from.in, jobs.jobs_,
              [&](JobId id) { return load_job(from, loaded.emplace_back(LoadedJob{id})); });

    std::set<std::uint64_t> sequences;
    std::set<AllocationId> held;
    for (const LoadedJob& rest : loaded) {
      Job& job = jobs[rest.id];
      from.engine.dependencies.enter(job);
      Reader::expect(
          sequences.insert(job.position.sequence).second &&
              job.position.sequence < jobs.submissions_ &&
              (rest.phase == Job::Phase::running) == (job.run != nullptr) &&
              (job.run || (rest.phase == Job::Phase::nominated) == rest.nomination.has_value()) &&
              (rest.phase == Job::Phase::deferred ? job.due_at() != min_time
                                                  : job.run || job.due_at() != never) &&
              job.in_line_since <= from.engine.clock.now() &&
              (!job.in_line_since || job.in_line_since > min_time) && job.times_taken_back < 32,
          "a job is out of place");
      if (job.run) check_run(from, job, held);
      if (rest.nomination) from.check(rest.nomination->booking);
      if (rest.nomination) from.check(rest.nomination->promised);
      if (rest.migration_target) from.check(*rest.migration_target);
      jobs.index(job);
    }
    Reader::expect(held.size() == from.cluster().allocation_count(), "an allocation has no job");
    return loaded;
  }

 private:
  static Job load_job(Loader& from, LoadedJob& rest) {
    Job job;
    job.id = rest.id;
    job.job_class = &from.take_class();
    if (from.in.version() == 1) {
      from.in(job.terms, job.submitted, job.position.sequence, rest.phase, job.is_observed,
              job.is_from_offer, job.declared_by, job.held_back_by, job.waiting_since, job.attempts,
              job.failures, job.times_drained);
      if (rest.phase != Job::Phase::deferred && rest.phase != Job::Phase::running)
        job.in_line_since =
            std::min(std::max(job.waiting_since, job.terms.not_before.value_or(min_time)),
                     from.engine.clock.now());
    } else {
      from.in(static_cast<JobRecord&>(job), job.position.sequence, rest.phase);
    }
    if (from.in.take<bool>()) {
      job.run = std::make_unique<Run>(from.in.take<Run>());
      from.take_stamp(Epoch::batch, job.run->start_batch);
    }
    from.in(rest.nomination, rest.migration_target);
    if (from.in.new_ids_from) job.numbering = {job.attempts, *from.in.new_ids_from};

    job.queue = &from.engine.queues.named(job.terms.queue);
    Admission::expect_valid_terms(job.terms);
    expect_valid(job.submitted, "a time of submission");
    job.position.key = from.engine.admission.key_of(job.gang(), job.terms, job.submitted);
    return job;
  }

  static void check_run(const Loader& from, const Job& job, std::set<AllocationId>& held) {
    const Run& run = *job.run;
    const std::vector<Role>& roles = job.gang().roles;
    expect_valid(run.started, "a run's start");
    Reader::expect(!run.members.empty() && run.members.size() == run.allocations.size() &&
                       !job.declared_by && run.started <= from.engine.clock.now(),
                   "a run is out of place");
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      const Member& member = run.members[at];
      const Allocation& allocation = from.cluster().allocation(run.allocations[at].id);
      Reader::expect(
          held.insert(allocation.id).second && allocation.terms.owner == owner_of(job.id) &&
              allocation.placement.node == member.placement.node && member.role < roles.size() &&
              member.placement.wish < wish_count(roles[member.role].request),
          "a member is out of place");
      from.check(member.placement);
      from.check(run.allocations[at].usage);
    }
  }
};

template <>
struct Stored<Reclaims> {
  static void save_all(Saver& out, const Reclaims& reclaims) {
    save_rows(out, reclaims.open_, [&](const Reclaims::Open& open) {
      fields(out, open);
      out(open.is_prompt, open.is_sent, open.is_stopping);
    });
  }

  static void load_all(Loader& from, Reclaims& reclaims) {
    load_rows(from.in, reclaims.open_, [&](ReclaimId id) {
      Reclaims::Open open;
      fields(from.in, open);
      Reader::expect(open.reclaim.id == id, "a reclaim is out of place");
      if (from.in.version() > 1) from.in(open.is_prompt, open.is_sent, open.is_stopping);
      Reader::expect(!open.is_stopping || from.engine.options.confirm_stops,
                     "it has stops that await confirmation, and the options have no confirm_stops");
      if (open.needed_by == 0) reclaims.orphans_.insert(id);
      if (open.needed_by > 0 && open.reclaim.enforced)
        reclaims.deadlines_.insert({open.reclaim.deadline, id});
      return open;
    });
    std::set<ReclaimId> listed;
    from.engine.jobs.for_each([&](JobId job_id, const Job& job) {
      if (!job.run) return;
      for (const ReclaimId id : job.run->reclaims) {
        const Reclaim* reclaim = reclaims.find(id);
        Reader::expect(reclaim != nullptr && reclaim->run.job == job_id && listed.insert(id).second,
                       "a run's reclaim is missing");
        if (from.in.version() > 1) continue;
        reclaims.open_[id.slot].is_prompt = reclaims.is_due_within_grace(*reclaim);
        if (reclaim->cause == Cause::time_limit) job.run->limit_reclaim = id;
      }
    });
    Reader::expect(listed.size() == reclaims.open_.size(), "a reclaim has no run");
  }

 private:
  static void fields(auto& archive, auto& open) {
    auto& [reclaim, needed_by, is_prompt, is_sent, is_stopping] = open;
    archive(reclaim, needed_by);
  }
};

}  // namespace accelsched::detail
