#pragma once

#include <memory>
#include <string>
#include <vector>

#include <accelsched/accelsched.h>

#include "support/catch.hpp"

namespace accelsched::test {

/// A struct with its size set, and then whatever `fill` sets.
template <class Struct, class Fill = void (*)(Struct&)>
Struct make(Fill fill = [](Struct&) {}) {
  Struct made{};
  made.size = sizeof(made);
  fill(made);
  return made;
}

/// Makes a call that must succeed.
template <class Call, class... Arguments>
void ok(Call call, Arguments... arguments) {
  accelsched_error error{};
  const accelsched_status status = call(arguments..., &error);
  INFO(error.message);
  REQUIRE(status == ACCELSCHED_OK);
}

/// Makes a call that must give that status, and returns its message.
template <class Call, class... Arguments>
std::string message_of(accelsched_status expected, Call call, Arguments... arguments) {
  accelsched_error error{};
  REQUIRE(call(arguments..., &error) == expected);
  REQUIRE(error.status == expected);
  return error.message;
}

template <class Call, class... Arguments>
accelsched_id id_from(Call call, Arguments... arguments) {
  accelsched_id id = 0;
  ok(call, arguments..., &id);
  return id;
}

template <class Result, class Call, class... Arguments>
std::shared_ptr<const Result> result_of(Call call, Arguments... arguments) {
  const Result* result = nullptr;
  ok(call, arguments..., &result);
  return {result, accelsched_free};
}

template <class Handle, class Call, class... Arguments>
std::shared_ptr<Handle> handle_from(void (*destroy)(Handle*), Call call, Arguments... arguments) {
  Handle* made = nullptr;
  ok(call, arguments..., &made);
  return {made, destroy};
}

/// A request or a node, with the devices that it points to.
template <class Struct, class Device>
struct WithDevices {
  Struct value = make<Struct>();
  std::vector<Device> devices{};

  operator const Struct*() {
    value.devices = devices.data();
    value.device_count = devices.size();
    return &value;
  }
};

struct CRequest : WithDevices<accelsched_request, accelsched_device_request> {
  CRequest(double cpus, double gpu_share, std::size_t gpus = 1) {
    value.resources.cpus = cpus;
    if (gpu_share == 0) return;
    devices.push_back(make<accelsched_device_request>());
    devices[0].share = gpu_share;
    devices[0].count = gpus;
  }
  const accelsched_request* get() { return *this; }
};

struct CNode : WithDevices<accelsched_node_spec, accelsched_device> {
  CNode(const char* name, double cpus, std::size_t gpus) {
    value.name = name;
    value.resources.cpus = cpus;
    devices.assign(gpus, make<accelsched_device>());
  }
  const accelsched_node_spec* get() { return *this; }
};

template <class Struct>
Struct initialised(void (*init)(Struct*, std::size_t)) {
  Struct made{};
  init(&made, sizeof(made));
  return made;
}

}  // namespace accelsched::test
