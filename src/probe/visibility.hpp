#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <accelsched/probe/inventory.hpp>

namespace accelsched::probe {

/// The GPUs at `positions`, in that order, with the links among them.
Inventory subset(const Inventory& inventory, std::span<const std::size_t> positions);

/// What CUDA would show of `all` under that value of CUDA_VISIBLE_DEVICES, if it numbers the GPUs
/// in the same order.
Inventory visible_part(const Inventory& all, std::string_view list);

/// Whether the list gives GPUs by number.
bool lists_indices(std::string_view list);

}  // namespace accelsched::probe
