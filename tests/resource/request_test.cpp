#include <accelsched/resource/request.hpp>

#include "support/catch.hpp"

namespace accelsched {

TEST_CASE("Resource vectors are equal by content") {
  const ResourceVector one{resource("disk", 1_TiB), cpus(2), resource("licences", 0.5)};
  CHECK(one == ResourceVector{cpus(2), resource("licences", 0.5), resource("disk", 1_TiB)});
  CHECK(one - one == ResourceVector{resource("disk", 0_B)});
  CHECK(to_string(one + one) == "cpus 4, disk 2 TiB, licences 1");
}

TEST_CASE("A vector says what it is short of") {
  const ResourceVector free{cpus(4), memory(8_GiB)};
  CHECK(ResourceVector{cpus(4), memory(8_GiB)}.fits_in(free));

  const ResourceVector needed{cpus(1), resource("licences", 2)};
  const auto shortage = needed.shortage_in(free);
  REQUIRE(shortage);
  CHECK(shortage->resource == "licences");
  CHECK(shortage->needed == Quantity{2});
  CHECK(shortage->available == Quantity{0});
}

TEST_CASE("A subtraction that fails half way changes nothing") {
  const ResourceVector before{cpus(4), resource("a", 2), resource("b", 1)};
  ResourceVector vector = before;
  CHECK_THROWS_AS((vector -= {cpus(1), resource("a", 1), resource("b", 2)}), InvalidInput);
  CHECK(vector == before);
}

TEST_CASE("A vector rejects repeats and mixed units") {
  CHECK_THROWS_WITH((ResourceVector{cpus(1), cpus(2)}), "cpus is listed twice");
  CHECK_THROWS_WITH(ResourceVector{resource("", 1)}, mentions("needs a name"));
  CHECK_THROWS_WITH(ResourceVector{resource("memory", 16)}, mentions("bytes"));
  CHECK_THROWS_WITH(ResourceVector{resource("disk", 5)}.fits_in({resource("disk", 5_GiB)}),
                    mentions("bytes"));
}

TEST_CASE("gpu() asks for whole devices, a fraction, or memory") {
  CHECK(gpu(4) == DeviceRequest{.count = 4, .share = 1});
  CHECK(gpu(2.0) == gpu(2));
  CHECK(gpu(1, 4) == DeviceRequest{.count = 1, .share = 0.25});
  CHECK(gpu(0.5).on_each_of(2) == DeviceRequest{.count = 2, .share = 0.5});
  CHECK(gpu(12_GiB) == DeviceRequest{.share = 0, .memory = 12_GiB});
  CHECK(DeviceRequests{gpu(0)}.empty());
  CHECK(DeviceRequests{gpu(0).on_each_of(2)}.empty());
  CHECK(DeviceRequests{gpu(1).of_models({"b", "a", "b"})} ==
        DeviceRequests{gpu(1).of_models({"a", "b"})});
}

TEST_CASE("A device request that makes no sense is an error") {
  CHECK_THROWS_WITH(gpu(1.5), mentions("a fraction lives on one device"));
  CHECK_THROWS_WITH(DeviceRequests{gpu(65)}, mentions("limit of 64"));
  CHECK_THROWS_WITH(DeviceRequests{gpu(0_B)}, mentions("no share or memory"));
  CHECK_THROWS_WITH(DeviceRequests{DeviceRequest{.share = 2}}, mentions("above 1"));
  CHECK_THROWS_WITH((DeviceRequests{gpu(1), gpu(0.5)}), mentions("listed twice"));
  CHECK_THROWS_WITH(DeviceRequests{device("", 1)}, mentions("no kind"));
}

TEST_CASE("Label rules test presence, value and absence") {
  const Labels labels{{"zone", "a"}, {"spot", ""}};
  CHECK(label("spot").holds_for(labels));
  CHECK(label("zone", {"a", "b"}).holds_for(labels));
  CHECK_FALSE(label("zone", "b").holds_for(labels));
  CHECK_FALSE((!label("spot")).holds_for(labels));
  CHECK((!label("rack", "1")).holds_for(labels));
}

TEST_CASE("A device set holds positions up to 63, in order") {
  const DeviceSet devices{63, 0, 5};
  CHECK(to_string(devices) == "0,5,63");
  CHECK(devices.size() == 3);
  CHECK(devices.first(2) == DeviceSet{0, 5});
  CHECK(DeviceSet::from_bits(UINT64_MAX).size() == 64);
  CHECK_THROWS_AS(DeviceSet{64}, InvalidInput);
}

TEST_CASE("A fallback that is added to after it was made replaces that part") {
  Fallback edited;
  edited.devices.add(gpu(1));
  const Request request{.devices = gpu(2), .fallbacks = {edited}};
  CHECK(edited == Fallback{.devices = gpu(1)});
  CHECK(detail::wish_of(request, 1).shape.devices == DeviceRequests{gpu(1)});
}

}  // namespace accelsched
