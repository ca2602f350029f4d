// libFuzzer's entry points. ACCELSCHED_FUZZ names the target; without it, the targets are listed.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "targets.hpp"

namespace {

using accelsched::fuzz::Target;

const Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("ACCELSCHED_FUZZ");
  for (const Target& target : accelsched::fuzz::targets()) {
    if (name == nullptr) {
      std::cout << target.name << ' ' << target.seeds << '\n';
    } else if (target.name == name) {
      chosen = &target;
      return 0;
    }
  }
  if (name != nullptr) std::cerr << "there is no target '" << name << "'\n";
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->read({"input", std::string(reinterpret_cast<const char*>(data), size)});
  } catch (const accelsched::InvalidInput&) {
    // A refusal with its cause is a right answer.
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
