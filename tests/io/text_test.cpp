#include "io/text.hpp"

#include "io/numbers.hpp"
#include "support/catch.hpp"

namespace accelsched::io {

TEST_CASE("A decimal is read exactly, however many digits it has") {
  const auto units_of = [](std::string_view text, int places) {
    return static_cast<std::int64_t>(exact_decimal(text, places).value().units);
  };
  CHECK(units_of("9007199254740993", 0) == 9'007'199'254'740'993);
  CHECK(units_of("0.1", 9) == 100'000'000);
  CHECK(units_of("-12.5e-1", 2) == -125);
  CHECK(units_of(".5E+1", 0) == 5);
  CHECK(exact_decimal("1e99999999999")->units > INT64_MAX);
}

TEST_CASE("A decimal that rounds to zero still tells its sign, and that it was rounded") {
  const Decimal tiny = exact_decimal("-1e-30", 9).value();
  CHECK(tiny.units == 0);
  CHECK(tiny.is_negative);
  CHECK_FALSE(tiny.is_exact);
  CHECK_FALSE(exact_decimal("-0.0")->is_negative);
}

TEST_CASE("Text that is not wholly a number is none") {
  const std::string text = GENERATE("", "-", ".", "1e", "1.2.3", "1 ", "nan", "inf", "0x10");
  CAPTURE(text);
  CHECK_FALSE(exact_decimal(text));
  CHECK_FALSE(real_number(text));
}

TEST_CASE("Printable text has no control character, reordering mark or stray byte") {
  const std::string text = "\xc3\xa9\x1b\n\xc2\x9b\xe2\x80\xa8\xff!";
  CHECK(printable(text) == "\xc3\xa9\\x1b\n\\x9b\\u2028\\xff!");
  CHECK(printable(text, Escapes::json) == "\xc3\xa9\\u001b\\u000a\\u009b\\u2028\\uefff!");
}

}  // namespace accelsched::io
