#pragma once

#include <algorithm>

#include <accelsched/scheduling/lending.hpp>

namespace accelsched {

ACCELSCHED_INLINE std::vector<std::size_t> FewestBorrowers::operator()(
    const LoanShortage& shortage) const {
  std::vector<std::size_t> best = greedy(shortage);
  std::size_t steps = 100'000;  // beyond that, the greedy answer stands
  for (std::size_t count = 1; count <= best.size(); ++count) {
    std::vector<std::size_t> chosen;
    if (extend(shortage, shortage.shortages, count, chosen, steps)) return chosen;
  }
  return best;
}

ACCELSCHED_INLINE FewestBorrowers::Amounts FewestBorrowers::less(
    Amounts missing, const LoanShortage::Borrower& borrower) {
  for (std::size_t at = 0; at < missing.size(); ++at)
    missing[at] -= std::min(missing[at], borrower.frees[at]);
  return missing;
}

ACCELSCHED_INLINE bool FewestBorrowers::extend(const LoanShortage& shortage, const Amounts& missing,
                                               std::size_t count, std::vector<std::size_t>& chosen,
                                               std::size_t& steps) {
  if (chosen.size() == count) return missing == Amounts(missing.size());
  for (auto at = chosen.empty() ? 0 : chosen.back() + 1;
       at < shortage.borrowers.size() && steps > 0; ++at) {
    --steps;
    chosen.push_back(at);
    if (extend(shortage, less(missing, shortage.borrowers[at]), count, chosen, steps)) return true;
    chosen.pop_back();
  }
  return false;
}

ACCELSCHED_INLINE std::vector<std::size_t> FewestBorrowers::greedy(const LoanShortage& shortage) {
  std::vector<std::size_t> chosen;
  std::vector<LoanShortage::Borrower> left = shortage.borrowers;
  Amounts missing = shortage.shortages;
  while (true) {
    const auto best = std::min_element(left.begin(), left.end(), [&](const auto& a, const auto& b) {
      return less(missing, a) < less(missing, b);
    });
    if (best == left.end() || less(missing, *best) == missing) return chosen;
    missing = less(missing, *best);
    best->frees.assign(missing.size(), 0);
    chosen.push_back(static_cast<std::size_t>(best - left.begin()));
  }
}

}  // namespace accelsched
