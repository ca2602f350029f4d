#include "nvml_calls.hpp"

#include <dlfcn.h>

namespace accelsched::probe::nvml {
namespace {

template <class Signature>
void look_up(void* library, const char* symbol, Call<Signature>& call) {
  call.function = reinterpret_cast<Signature*>(dlsym(library, symbol));
}

}  // namespace

Calls load() {
  void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return {};
  Calls calls;
  calls.loaded = true;
#define ACCELSCHED_LOOK_UP(member, symbol, parameters) look_up(library, #symbol, calls.member);
  ACCELSCHED_NVML_CALLS(ACCELSCHED_LOOK_UP)
#undef ACCELSCHED_LOOK_UP
  return calls;
}

}  // namespace accelsched::probe::nvml
