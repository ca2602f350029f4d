#include "calls.hpp"

#include <algorithm>
#include <new>

#include <accelsched/io/file_error.hpp>
#include <accelsched/probe/live.hpp>

#include "arena.hpp"

namespace accelsched::c_api {

accelsched_status report(accelsched_error* error, accelsched_status status,
                         std::string_view message) noexcept {
  if (error == nullptr) return status;
  std::size_t length = std::min(message.size(), sizeof(error->message) - 1);
  const auto is_inside_a_character = [&] {
    return length < message.size() &&
           (static_cast<unsigned char>(message[length]) & 0xc0U) == 0x80U;
  };
  while (length > 0 && is_inside_a_character()) --length;
  std::copy_n(message.data(), length, error->message)[0] = '\0';
  error->status = status;
  return status;
}

accelsched_status report(accelsched_error* error, const Refusal& refusal) {
  return report(error, refusal.is_permanent() ? ACCELSCHED_NEVER : ACCELSCHED_NOT_NOW,
                to_string(refusal));
}

accelsched_status report_current_exception(accelsched_error* error) noexcept {
  try {
    throw;
  } catch (const io::FileError& thrown) {
    return report(error, ACCELSCHED_FILE_ERROR, thrown.what());
  } catch (const InvalidInput& thrown) {
    return report(error, ACCELSCHED_INVALID_INPUT, thrown.what());
  } catch (const probe::DriverError& thrown) {
    return report(error, ACCELSCHED_DRIVER_ERROR, thrown.what());
  } catch (const std::bad_alloc&) {
    return report(error, ACCELSCHED_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& thrown) {
    return report(error, ACCELSCHED_OTHER_ERROR, thrown.what());
  } catch (...) {
    return report(error, ACCELSCHED_OTHER_ERROR, "an unknown exception");
  }
}

void copy_sized(const void* from, void* to, std::size_t known, const char* what) {
  constexpr std::size_t field = 8;
  constexpr std::size_t largest = 4096;
  std::size_t size = 0;
  std::memcpy(&size, from, sizeof(size));
  if (size < 2 * field || size > largest || size % field != 0) {
    throw InvalidInput("the size of " + std::string(what) + " is " + std::to_string(size) +
                       "; set it to the struct's sizeof");
  }
  const auto* bytes = static_cast<const char*>(from);
  if (std::any_of(bytes + std::min(size, known), bytes + size,
                  [](char byte) { return byte != 0; })) {
    throw InvalidInput(std::string(what) + " sets a field that version " ACCELSCHED_VERSION
                                           " does not have");
  }
  std::memcpy(to, from, std::min(size, known));
}

}  // namespace accelsched::c_api

const char* accelsched_version() { return ACCELSCHED_VERSION; }

void accelsched_free(const void* result) { accelsched::c_api::Arena::free(result); }
