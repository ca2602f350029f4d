#pragma once

// The parts of a self-contained report page: no scripts, and nothing fetched.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace accelsched::cli::html {

/// Safe as element content and inside a quoted attribute.
std::string escape(std::string_view text);

/// `body` and `extra_style` are markup; the title is text.
std::string page(std::string_view title, std::string_view extra_style, std::string_view body);

/// Distinguishable with any common colour blindness.
std::string_view colour(std::size_t series);

/// The names, each beside the colour of its position.
std::string legend(std::span<const std::string> names);

/// The first row is the heading.
std::string table(std::span<const std::vector<std::string>> rows);

}  // namespace accelsched::cli::html
