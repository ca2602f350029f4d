#pragma once

#include <span>
#include <string>
#include <vector>

#include <accelsched/sim/compare.hpp>

namespace accelsched::cli {

std::string summary_text(const std::string& policy, const sim::PackResult& result);
std::string summary_json(const std::string& policy, const sim::PackResult& result);

/// A heading row, and a row for each policy.
std::vector<std::vector<std::string>> comparison_rows(std::span<const sim::PolicyFigures> figures);
std::string comparison_text(std::span<const sim::PolicyFigures> figures,
                            const std::string& subject);
std::string comparison_json(std::span<const sim::PolicyFigures> figures, std::size_t seeds);

}  // namespace accelsched::cli
