#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>

namespace accelsched::io {

/// As much of XML as files of settings use.
struct XmlElement {
  std::string tag;
  std::size_t line = 0;
  /// The attribute `name`.
  std::string name;
  /// Trimmed, and without that of the children.
  std::string text;
  std::vector<XmlElement> children;

  /// The first with that tag, or null.
  [[nodiscard]] const XmlElement* child(std::string_view child_tag) const {
    for (const XmlElement& element : children) {
      if (element.tag == child_tag) return &element;
    }
    return nullptr;
  }
};

/// The one element at the top, which must be a `root`. The limits are 4 MiB and 32 levels.
XmlElement read_xml(const TextFile& file, std::string_view root);

}  // namespace accelsched::io
