#pragma once

#include <stdexcept>

namespace accelsched {

/// The root of everything that the library throws. A call that throws has changed nothing.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument that makes no sense. A request that merely does not fit gets a `Refusal` instead.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

}  // namespace accelsched
