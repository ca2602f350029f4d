#include <accelsched/resource/quantity.hpp>

#include <cmath>
#include <limits>

#include "support/catch.hpp"

namespace accelsched {

TEST_CASE("Decimals are exact") {
  CHECK(Quantity{0.1} + Quantity{0.2} == Quantity{0.3});
  CHECK(Quantity{1 - 0.9} == Quantity{0.1});
  CHECK(Quantity{123456.789}.units() == 123'456'789'000'000);
  for (int milli = 0; milli <= 5000; ++milli) {
    REQUIRE(Quantity{milli / 1000.0}.units() == milli * 1'000'000LL);
  }
}

TEST_CASE("n shares of 1/n fill a device and one more does not fit") {
  for (int n = 1; n <= 1000; ++n) {
    const Quantity share = Quantity::ratio(1, n);
    REQUIRE(share * n <= 1);
    REQUIRE(share * (n + 1) > 1);
    REQUIRE(Quantity{1.0 / n} == share);
  }
}

TEST_CASE("An amount that makes no sense is an error that names the cause") {
  CHECK_THROWS_WITH(Quantity{-1}, mentions("negative"));
  CHECK_THROWS_WITH(Quantity{-0.5}, mentions("negative"));
  CHECK_THROWS_WITH(Bytes{-1}, mentions("negative"));
  CHECK_THROWS_WITH(1_GiB - 2_GiB, mentions("negative"));
  CHECK_THROWS_WITH(Quantity{std::nan("")}, mentions("NaN"));
  CHECK_THROWS_WITH(Quantity{std::numeric_limits<double>::infinity()}, mentions("too large"));
  CHECK_THROWS_WITH(Quantity{10'000'000'000}, mentions("too large"));
  CHECK_THROWS_WITH(Bytes{INT64_MAX} + 1_B, mentions("too large"));
  CHECK_THROWS_WITH(1_TiB * UINT64_MAX, mentions("too large"));
  CHECK_THROWS_WITH(Quantity{1e-12}, mentions("below one billionth"));
  CHECK_THROWS_AS(Quantity::ratio(1, 0), InvalidInput);
}

TEST_CASE("Amounts print exactly") {
  CHECK(to_string(Quantity{}) == "0");
  CHECK(to_string(Quantity{40}) == "40");
  CHECK(to_string(Quantity{2.05}) == "2.05");
  CHECK(to_string(Quantity::ratio(1, 3)) == "0.333333333");
  CHECK(to_string(512_GiB) == "512 GiB");
  CHECK(to_string(1536_MiB) == "1536 MiB");
  CHECK(to_string(1_KiB + 1_B) == "1025 B");
}

TEST_CASE("Totals over a million large nodes are exact") {
  Total disk;
  for (int node = 0; node < 1'000'000; ++node) disk += 1024_TiB;
  CHECK(to_string(disk) == "1000000 PiB");
  for (int node = 0; node < 1'000'000; ++node) disk -= 1024_TiB;
  CHECK(disk.is_zero());
}

}  // namespace accelsched
