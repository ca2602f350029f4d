#include "io/snapshot/values.hpp"
#include "support/catch.hpp"

namespace accelsched::testing {
namespace {

using detail::Field;
using detail::FieldList;
using detail::lists_every_field;
using detail::Omitted;
using detail::snapshot_version;

struct Parcel {
  std::string label{};
  std::optional<Duration> delay{};
  int weight = 7;
  int cached = 0;
};

constexpr Field<&Parcel::label> label_field{"label"};
constexpr Field<&Parcel::delay> delay_field{"delay"};
constexpr Field<&Parcel::weight> weight_field{.name = "weight", .since = snapshot_version};
constexpr Omitted<&Parcel::cached> cached_field{};

constexpr auto description(detail::Of<Parcel> /*type*/) {
  return FieldList{label_field, weight_field, delay_field, cached_field};
}

Parcel stored_and_loaded(const Parcel& parcel, unsigned version) {
  detail::Writer out{{}, version};
  out(parcel);
  detail::Reader in{out.bytes, version};
  auto loaded = in.take<Parcel>();
  in.expect_end();
  return loaded;
}

}  // namespace

TEST_CASE("A description that lacks a field, or lists one twice, is refused at compile time") {
  STATIC_REQUIRE(lists_every_field<Parcel>(description({})));
  STATIC_REQUIRE_FALSE(
      lists_every_field<Parcel>(FieldList{label_field, delay_field, weight_field}));
  STATIC_REQUIRE_FALSE(lists_every_field<Parcel>(
      FieldList{label_field, delay_field, weight_field, Omitted<&Parcel::weight>{}}));
}

TEST_CASE("A field keeps its default in a snapshot from before it was added") {
  const Parcel parcel{.label = "fragile", .delay = Duration{5}, .weight = 9, .cached = 1};
  const Parcel current = stored_and_loaded(parcel, snapshot_version);
  CHECK(current.label == "fragile");
  CHECK(current.delay == Duration{5});
  CHECK(current.weight == 9);
  CHECK(current.cached == 0);
  CHECK(stored_and_loaded(parcel, snapshot_version - 1).weight == 7);
}

TEST_CASE("A stored enumeration takes its last enumerator, and no number above it") {
  detail::Writer out;
  out(Cause::trial, static_cast<int>(Cause::trial) + 1);
  detail::Reader in{out.bytes, snapshot_version};
  CHECK(in.take<Cause>() == Cause::trial);
  CHECK_THROWS_WITH(in.take<Cause>(), "a choice is out of range");
}

}  // namespace accelsched::testing
