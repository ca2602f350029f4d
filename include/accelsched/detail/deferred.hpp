#pragma once

namespace accelsched::detail {

/// The only argument of a class or function that is a template just to be compiled late. Plain
/// inline code is compiled in every file that includes it; a template, only where it is called.
/// This keeps the umbrella header within its compile-time budget.
struct Deferred {};

/// See archive.hpp.
template <class Type>
struct Stored;

}  // namespace accelsched::detail
