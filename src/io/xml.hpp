#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <accelsched/io/files.hpp>

#include "limits.hpp"

namespace accelsched::io {

/// An element, with only the parts of XML that settings files and `nvidia-smi` use.
struct XmlElement {
  std::string tag;
  std::size_t line = 0;
  /// The attributes `name` and `id`.
  std::string name;
  std::string id;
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

/// The top element, whose tag must be `root`. A file that declares entities is refused.
XmlElement read_xml(const TextFile& file, std::string_view root,
                    std::size_t most_mib = max_settings_mib);

}  // namespace accelsched::io
