#include "xml.hpp"

#include <algorithm>

#ifdef ACCELSCHED_WITH_PUGIXML
#include <pugixml.hpp>
#endif

#include "text.hpp"

namespace accelsched::io {

#ifdef ACCELSCHED_WITH_PUGIXML

namespace {

constexpr std::size_t max_depth = 32;

/// Elements come in the order of the text, so each line is counted once.
class TreeCopier {
 public:
  explicit TreeCopier(const TextFile& file) : file_(&file) {}

  XmlElement copy(pugi::xml_node node, std::size_t depth) {
    const std::ptrdiff_t offset = std::max(node.offset_debug(), offset_);
    const auto text = file_->text.begin();
    line_ += static_cast<std::size_t>(std::count(text + offset_, text + offset, '\n'));
    offset_ = offset;
    if (depth > max_depth) throw FileError(file_->name, line_, 0, "is nested over 32 levels deep");
    XmlElement element{node.name(), line_, node.attribute("name").value(), {}, {}};
    for (const pugi::xml_node child : node.children()) {
      if (child.type() == pugi::node_element) {
        element.children.push_back(copy(child, depth + 1));
      } else {
        element.text += child.value();
      }
    }
    element.text = std::string(trimmed(element.text));
    return element;
  }

 private:
  const TextFile* file_;
  std::ptrdiff_t offset_ = 0;
  std::size_t line_ = 1;
};

}  // namespace

XmlElement read_xml(const TextFile& file, std::string_view root) {
  expect_settings_size(file);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      file.text.data(), file.text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    throw FileError(file.name, line_at(file, parsed.offset), 0,
                    std::string("the XML is broken or cut short: ") + parsed.description());
  }
  XmlElement top = TreeCopier{file}.copy(document.root(), 0);
  if (top.children.size() != 1 || top.children.front().tag != root) {
    throw FileError(file.name, "should have one <" + std::string(root) + "> around all else");
  }
  return std::move(top.children.front());
}

#else

XmlElement read_xml(const TextFile& file, std::string_view /*root*/) {
  throw FileError(file.name, "is XML, and accelsched was built without pugixml");
}

#endif

}  // namespace accelsched::io
