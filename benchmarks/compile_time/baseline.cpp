// The yardstick: ten lines that use iostream, map and sort.

#include <algorithm>
#include <iostream>
#include <map>
#include <vector>

int main() {
  std::vector<int> sizes{8, 1, 4, 1};
  std::sort(sizes.begin(), sizes.end());
  std::map<int, int> counts;
  for (const int size : sizes) ++counts[size];
  for (const auto& [size, count] : counts) std::cout << size << ": " << count << '\n';
}
