#include "xml.hpp"

#include <algorithm>

#include <pugixml.hpp>

#include "text.hpp"

namespace accelsched::io {
namespace {

constexpr std::ptrdiff_t max_tags = 1'000'000;

/// Copies pugixml's tree, and gives each element its line. Elements come in the order of the text,
/// so the lines are counted in one pass.
class TreeCopier {
 public:
  explicit TreeCopier(const TextFile& file) : file_(&file) {}

  XmlElement copy(pugi::xml_node node, std::size_t depth) {
    const std::ptrdiff_t offset = std::max(node.offset_debug(), offset_);
    const auto text = file_->text.begin();
    line_ += static_cast<std::size_t>(std::count(text + offset_, text + offset, '\n'));
    offset_ = offset;
    if (depth > max_nesting)
      throw FileError(file_->name, line_, 0, "is nested over 32 levels deep");
    XmlElement element{
        node.name(), line_, node.attribute("name").value(), node.attribute("id").value(), {}, {}};
    for (const pugi::xml_node child : node.children()) {
      if (child.type() == pugi::node_element) {
        element.children.push_back(copy(child, depth + 1));
      } else if (child.type() == pugi::node_doctype && contains(child.value(), "<!ENTITY")) {
        // pugixml expands none, so what they stand for would be lost in silence.
        throw FileError(file_->name, "declares entities; put their text in their place");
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

XmlElement read_xml(const TextFile& file, std::string_view root, std::size_t most_mib) {
  expect_within(file, most_mib);
  if (std::count(file.text.begin(), file.text.end(), '<') > max_tags)
    throw FileError(file.name, "has over a million tags");
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(file.text.data(), file.text.size(),
                           pugi::parse_default | pugi::parse_doctype, pugi::encoding_utf8);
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

}  // namespace accelsched::io
