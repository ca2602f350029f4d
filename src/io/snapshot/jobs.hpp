#pragma once

// The stored form of the jobs, their runs and the reclaims on them.

#include <map>
#include <memory>
#include <set>

#include "references.hpp"

namespace accelsched::detail {

template <>
struct Stored<Job::Phase> : StoredUpTo<Job::Phase::running> {};

ACCELSCHED_STORED_AS(Work::Lore::Miss, it.as_of, it.after);
ACCELSCHED_STORED_AS(Holding, it.allocation, it.usage, it.since);
ACCELSCHED_STORED_AS(Run, it.started, it.is_revocable, it.is_confirmed, it.members, it.holdings,
                     it.reclaims, it.repair_by, it.is_past_limit, it.is_winding_down,
                     it.changed_in);
ACCELSCHED_STORED_AS(Hold, it.booking, it.promised, it.awaits, it.ready_by, it.is_capped,
                     it.is_drain);

template <class Type>
struct Stored<std::unique_ptr<Type>> {
  static void save(Writer& out, const std::unique_ptr<Type>& owned) {
    out(owned != nullptr);
    if (owned) out(*owned);
  }
  static void load(Reader& in, std::unique_ptr<Type>& owned) {
    if (in.take<bool>()) owned = std::make_unique<Type>(in.take<Type>());
  }
};

/// Misses are kept because a job that is passed over on their word is not shown to the policy.
template <>
struct Stored<Works> {
  static void save_all(Saver& out, const Works& works) {
    std::map<std::uint64_t, const Work*> by_serial;
    for (const auto& [hash, work] : works.by_hash_) by_serial[work.serial] = &work;
    out(by_serial.size());
    for (const auto& [serial, work] : by_serial) {
      out.work_numbers.emplace(serial, out.work_numbers.size());
      out(work->gang, work->over_quota.second);
      out.refer_to(work->over_quota.first);
      const auto save = [&](const Work::Lore& lore) {
        if (lore.miss.as_of == 0 && lore.miss_on_loan.as_of == 0) return;
        out(true);
        out.refer_to(lore.viewer);
        out(lore.miss, lore.miss_on_loan);
      };
      save(work->common);
      std::for_each(work->others.begin(), work->others.end(), save);
      out(false);
    }
  }

  static void load_all(Loader& from, Works& works) {
    for (std::size_t left = from.in.take_length(); left > 0; --left) {
      Work& work = works.of(from.in.take<Gang>(), from.books.queues.meter);
      from.works.push_back(&work);
      from.in(work.over_quota.second);
      work.over_quota.first = from.take_queue_or_null();
      while (from.in.take<bool>()) {
        Work::Lore& lore = work.lore_for(from.take_queue_or_null());
        from.in(lore.miss, lore.miss_on_loan);
      }
    }
  }
};

template <>
struct Stored<Job> {
  static void save_all(Saver& out, const Books& books) {
    save_rows(out, books.jobs, [&](const Job& job) {
      out(out.work_numbers.at(job.work->serial));
      fields(out, job);
    });
  }

  /// Leaves them in no line, and their runs in no account.
  static void load_all(Loader& from) {
    std::set<std::uint64_t> sequences;
    std::set<AllocationId> held;
    load_rows(from.in, from.books.jobs, [&](JobId id) {
      Job job{.work = &from.take_work(), .id = id};
      fields(from.in, job);
      job.queue = &from.books.queues.named(job.terms.queue);
      Intake::expect_valid_terms(job.terms);
      expect_valid(job.submitted, "a time of submission");
      job.ticket.key = from.engine.intake.key_of(job.work->gang, job.terms, job.submitted);
      Reader::expect(sequences.insert(job.ticket.sequence).second &&
                         job.ticket.sequence < from.books.submissions &&
                         (job.phase == Job::Phase::running) == (job.run != nullptr) &&
                         (job.phase == Job::Phase::holding) == (job.hold != nullptr) &&
                         (job.phase != Job::Phase::deferred || job.terms.not_before),
                     "a job is out of place");
      if (job.run) check_run(from, job, held);
      if (job.hold) from.check(job.hold->booking);
      if (job.hold) from.check(job.hold->promised);
      if (job.landing) from.check(*job.landing);
      return job;
    });
    Reader::expect(held.size() == from.books.cluster.allocation_count(),
                   "an allocation has no job");
  }

 private:
  static void fields(auto& archive, auto& it) {
    archive(it.terms, it.submitted, it.ticket.sequence, it.phase, it.is_learned, it.is_from_offer,
            it.claimant, it.held_back_by, it.waiting_since, it.attempts, it.failures,
            it.times_drained, it.run, it.hold, it.landing);
  }

  static void check_run(const Loader& from, const Job& job, std::set<AllocationId>& held) {
    const Run& run = *job.run;
    const std::vector<Role>& roles = job.work->gang.roles;
    expect_valid(run.started, "a run's start");
    Reader::expect(!run.members.empty() && run.members.size() == run.holdings.size() &&
                       !job.claimant && run.started <= from.books.now(),
                   "a run is out of place");
    for (std::size_t at = 0; at < run.members.size(); ++at) {
      const Member& member = run.members[at];
      const Allocation& allocation = from.books.cluster.allocation(run.holdings[at].allocation);
      Reader::expect(
          held.insert(allocation.id).second && allocation.terms.owner == owner_of(job.id) &&
              allocation.placement.node == member.placement.node && member.role < roles.size() &&
              member.placement.wish < wish_count(roles[member.role].request),
          "a member is out of place");
      from.check(member.placement);
      from.check(run.holdings[at].usage);
    }
  }
};

template <>
struct Stored<Reclaims> {
  static void save_all(Saver& out, const Reclaims& reclaims) {
    save_rows(out, reclaims.open_,
              [&](const Reclaims::Open& open) { out(open.reclaim, open.wanted); });
  }

  static void load_all(Loader& from, Reclaims& reclaims) {
    load_rows(from.in, reclaims.open_, [&](ReclaimId id) {
      Reclaims::Open open;
      from.in(open.reclaim, open.wanted);
      Reader::expect(open.reclaim.id == id, "a reclaim is out of place");
      if (open.reclaim.enforced) reclaims.deadlines_.insert({open.reclaim.deadline, id});
      return open;
    });
    std::set<ReclaimId> listed;
    from.books.jobs.for_each([&](JobId job_id, const Job& job) {
      if (!job.run) return;
      for (const ReclaimId id : job.run->reclaims) {
        const Reclaim* reclaim = reclaims.find(id);
        Reader::expect(reclaim != nullptr && reclaim->run.job == job_id && listed.insert(id).second,
                       "a run's reclaim is missing");
      }
    });
    Reader::expect(listed.size() == reclaims.open_.size(), "a reclaim has no run");
  }
};

}  // namespace accelsched::detail
