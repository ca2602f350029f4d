#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <new>
#include <string_view>
#include <type_traits>

namespace accelsched::c_api {

/// The memory of one result. The struct that the caller gets stands right behind it, so that
/// `accelsched_free` finds it.
class alignas(std::max_align_t) Arena {
 public:
  /// Returns `fill(arena)`, as a result for the caller to free.
  template <class Fill>
  static auto* result(Fill fill) {
    using Root = std::invoke_result_t<Fill, Arena&>;
    std::unique_ptr<Arena, void (*)(Arena*)> arena{
        new (::operator new(sizeof(Arena) + sizeof(Root))) Arena, destroy};
    const Root root = fill(*arena);
    return new (arena.release() + 1) const Root{root};
  }

  static void free(const void* root) {
    if (root != nullptr) destroy(const_cast<Arena*>(static_cast<const Arena*>(root) - 1));
  }

  const char* text(std::string_view given) {
    char* copy = room_for<char>(given.size() + 1);
    copy[given.copy(copy, given.size())] = '\0';
    return copy;
  }

  template <class Struct>
  const Struct* keep(const Struct& value) {
    return new (room_for<Struct>(1)) Struct{value};
  }

  template <class Range, class Convert>
  auto* array(const Range& range, Convert convert) {
    using Element = decltype(convert(*range.begin()));
    auto* first = room_for<Element>(range.size());
    Element* next = first;
    for (const auto& each : range) new (next++) Element{convert(each)};
    return static_cast<const Element*>(first);
  }

  /// An array of pointers, for structs that may grow: an older caller would get their stride wrong.
  template <class Range, class Convert>
  auto* pointers(const Range& range, Convert convert) {
    return array(range, [&](const auto& each) { return keep(convert(each)); });
  }

  template <class Range>
  const char* const* texts(const Range& range) {
    return array(range, [this](std::string_view each) { return text(each); });
  }

 private:
  static void destroy(Arena* arena) {
    arena->~Arena();
    ::operator delete(arena);
  }

  template <class Type>
  Type* room_for(std::size_t count) {
    return count == 0 ? nullptr : std::pmr::polymorphic_allocator<Type>{&memory_}.allocate(count);
  }

  std::pmr::monotonic_buffer_resource memory_{512, std::pmr::new_delete_resource()};
};

}  // namespace accelsched::c_api
