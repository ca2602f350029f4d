#pragma once

// A policy's optional functions. Each `Sound` concept holds if the type has the function as it
// should be, or has nothing that was probably meant as it.

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <accelsched/detail/hook_names.hpp>
#include <accelsched/placement/candidate.hpp>
#include <accelsched/placement/census.hpp>
#include <accelsched/placement/device_choice.hpp>
#include <accelsched/placement/domain.hpp>

namespace accelsched {
struct Objection;
struct Gang;
}  // namespace accelsched

namespace accelsched::detail {

// clang-format off
ACCELSCHED_DECLARES(DeclaresCheck, check);
ACCELSCHED_DECLARES(DeclaresPickDevices, pick_devices);
ACCELSCHED_DECLARES(DeclaresTieRank, tie_rank);
ACCELSCHED_DECLARES(DeclaresIndexable, indexable);
ACCELSCHED_DECLARES(DeclaresObserve, observe);
ACCELSCHED_DECLARES(DeclaresObserveGang, observe_gang);
ACCELSCHED_DECLARES(DeclaresScoreDomain, score_domain);
ACCELSCHED_DECLARES(DeclaresEpoch, epoch);
ACCELSCHED_DECLARES(DeclaresSave, save);
ACCELSCHED_DECLARES(DeclaresRestore, restore);

template <class Type>
concept HasCheck = requires(Type& policy, const Candidate& candidate) {
  { policy.check(candidate) } -> std::convertible_to<std::optional<Objection>>;
};
template <class Type>
concept HasPickDevices = requires(Type& policy, const DeviceChoice& choice) {
  { policy.pick_devices(choice) } -> std::convertible_to<DeviceSet>;
};
template <class Type>
concept HasTieRank = requires(Type& policy, std::size_t slot) {
  { +policy.tie_rank(slot) } -> std::integral;
};
template <class Type>
concept HasIndexable = requires(Type& policy) {
  { policy.indexable() } -> std::convertible_to<bool>;
};
template <class Type>
concept HasObserve = requires(Type& policy, const Request& request, const Census& census) {
  policy.observe(request, census);
};
template <class Type>
concept HasObserveGang = requires(Type& policy, const Gang& gang, const Census& census) {
  policy.observe_gang(gang, census);
};
template <class Type>
concept HasScoreDomain = requires(Type& policy, const Domain& domain, bool node_is_idle) {
  { policy.score_domain(domain, node_is_idle) } -> std::integral;
};
template <class Type>
concept HasEpoch = requires(Type& policy) {
  { +policy.epoch() } -> std::integral;
};
template <class Type>
concept HasSaveAndRestore = requires(const Type& saved, Type& policy, std::string_view state) {
  { saved.save() } -> std::convertible_to<std::string>;
  policy.restore(state);
};

template <class Type>
concept SoundCheck = HasCheck<Type> || (!DeclaresCheck<Type> && ACCELSCHED_HAS_NONE_OF(
    (Check)(checks)(chek)(chck)(chec)(checkk)(chekc)(cehck)(chcek)(check_candidate)(checkCandidate)
    (filter)(filters)(veto)(reject)(rejects)(accept)(accepts)(allow)(allows)(object)(objection),
    (std::declval<const Candidate&>())));

template <class Type>
concept SoundPickDevices = HasPickDevices<Type> || (!DeclaresPickDevices<Type> &&
    ACCELSCHED_HAS_NONE_OF(
    (pick_device)(pickDevices)(pickDevice)(PickDevices)(pickdevices)(picks_devices)(pick_devies)
    (pick_devcies)(pick_deivces)(pick)(pick_gpu)(pick_gpus)(choose_device)(choose_devices)
    (select_device)(select_devices),
    (std::declval<const DeviceChoice&>())));

template <class Type>
concept SoundTieRank = HasTieRank<Type> || (!DeclaresTieRank<Type> && ACCELSCHED_HAS_NONE_OF(
    (tieRank)(TieRank)(tierank)(tie_ranks)(tie_rnak)(tie_break)(tiebreak)(tie_breaker)(tie_order),
    (std::declval<std::size_t>())));

template <class Type>
concept SoundIndexable = HasIndexable<Type> || (!DeclaresIndexable<Type> && ACCELSCHED_HAS_NONE_OF(
    (Indexable)(is_indexable)(isIndexable)(indexible)(indexeable)(indexabel)(indexed)(can_index),
    ()));

template <class Type>
concept SoundObserve = HasObserve<Type> || (!DeclaresObserve<Type> && ACCELSCHED_HAS_NONE_OF(
    (Observe)(observes)(observed)(observer)(observ)(obsreve)(obesrve)(obverse)(observe_request)
    (on_request)(learn)(update),
    (std::declval<const Request&>(), std::declval<const Census&>())));

template <class Type>
concept SoundObserveGang = HasObserveGang<Type> || (!DeclaresObserveGang<Type> &&
    ACCELSCHED_HAS_NONE_OF((observeGang)(observe_gangs)(on_gang),
    (std::declval<const Gang&>(), std::declval<const Census&>())));

template <class Type>
concept SoundScoreDomain = HasScoreDomain<Type> || (!DeclaresScoreDomain<Type> &&
    ACCELSCHED_HAS_NONE_OF((scoreDomain)(score_domains)(domain_score)(score_rack),
    (std::declval<const Domain&>(), true)));

template <class Type>
concept SoundEpoch = HasEpoch<Type> || (!DeclaresEpoch<Type> && ACCELSCHED_HAS_NONE_OF(
    (Epoch)(epochs)(epoc)(epoh)(epock)(epoche)(epohc)(epcoh)(ephoc)(eopch)(get_epoch)(getEpoch)
    (current_epoch),
    ()));

/// One of the two without the other is a slip, so most misspellings need no list.
template <class Type>
concept SoundSaveAndRestore = HasSaveAndRestore<Type> ||
    (!DeclaresSave<Type> && !DeclaresRestore<Type> &&
     ACCELSCHED_HAS_NONE_OF((Save)(save_state)(saveState), ()));
// clang-format on

/// The hooks that policies and filters both may have.
template <class Type>
concept SoundLearningHooks = SoundIndexable<Type> && SoundObserve<Type> && SoundObserveGang<Type> &&
    SoundEpoch<Type> && SoundSaveAndRestore<Type>;

/// A wrapper has `check` whatever it wraps, and says whether that does.
template <class Type>
bool has_check(const Type& policy) {
  if constexpr (requires { policy.has_check(); }) return policy.has_check();
  return HasCheck<Type>;
}

/// The names of the optional functions that the policy has. A wrapper may know better than its
/// type.
template <class Type>
std::vector<std::string> hooks_of(const Type& policy) {
  if constexpr (requires { policy.hook_names(); }) return policy.hook_names();
  std::vector<std::string> names;
  if (HasScoreDomain<Type>) names.emplace_back("score_domain");
  if (HasCheck<Type>) names.emplace_back("check");
  if (HasPickDevices<Type>) names.emplace_back("pick_devices");
  if (HasTieRank<Type>) names.emplace_back("tie_rank");
  if (HasIndexable<Type>) names.emplace_back("indexable");
  if (HasObserve<Type>) names.emplace_back("observe");
  if (HasObserveGang<Type>) names.emplace_back("observe_gang");
  if (HasEpoch<Type>) names.emplace_back("epoch");
  if (HasSaveAndRestore<Type>) names.insert(names.end(), {"save", "restore"});
  return names;
}

}  // namespace accelsched::detail
