#include "tilec/Support/TargetNames.h"
#include "tilec/Support/Spellings.h"

#include <algorithm>

using namespace tilec;

/// The digits of a compute capability; none if `name` does not spell one.
static std::string readCapability(std::string_view name) {
  bool hasPrefix = false;
  for (std::string_view prefix : {"sm_", "sm", "compute_"})
    if (!hasPrefix && name.starts_with(prefix)) {
      name.remove_prefix(prefix.size());
      hasPrefix = true;
    }
  // These ask for the instructions of one chip, or of one family.
  if (name.ends_with('a') || name.ends_with('f'))
    name.remove_suffix(1);
  std::string digits(name);
  if (!hasPrefix) {
    if (digits.size() < 3 || digits.end()[-2] != '.')
      return "";
    digits.erase(digits.size() - 2, 1);
  }
  return digits.find_first_not_of("0123456789") == std::string::npos ? digits
                                                                     : "";
}

std::string tilec::getCanonicalTarget(std::string_view name) {
  std::string lower = toLowerCase(name);
  // Code that names no features runs with any setting of them.
  if (lower.starts_with("gfx"))
    return lower.substr(0, lower.find(':'));
  if (std::string digits = readCapability(lower); !digits.empty())
    lower = "sm_" + digits;
  else if (lower.starts_with("x86"))
    std::ranges::replace(lower, '_', '-');

  // CUDA 13 renamed sm_101.
  constexpr std::pair<std::string_view, std::string_view> others[] = {
      {"sm_101", "sm_110"}, {"arm64", "aarch64"}};
  for (auto [other, own] : others)
    if (lower == other)
      return std::string(own);
  return lower;
}
