#include "Regions.h"

#include <algorithm>

using namespace tilec;
using namespace tilec::runtime;

static Region enclose(ArrayArgument &array) {
  auto address = reinterpret_cast<uintptr_t>(array.data);
  int64_t size = getByteSize(array.dtype);
  Region region{address, address + size, {&array}};
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    int64_t reach = array.strides[axis] * size * (array.shape[axis] - 1);
    (reach < 0 ? region.begin : region.end) += reach;
  }
  region.contents = reinterpret_cast<const void *>(region.begin);
  return region;
}

std::vector<Region> runtime::findRegions(std::span<Argument> arguments) {
  std::vector<Region> single;
  for (Argument &argument : arguments)
    for (const ArrayArgument &array : getArrays(argument))
      if (!array.empty())
        single.push_back(enclose(const_cast<ArrayArgument &>(array)));
  std::ranges::sort(single, {}, &Region::begin);

  std::vector<Region> merged;
  for (Region &next : single) {
    if (merged.empty() || merged.back().end <= next.begin) {
      merged.push_back(std::move(next));
      continue;
    }
    merged.back().end = std::max(merged.back().end, next.end);
    merged.back().arrays.push_back(next.arrays.front());
  }
  return merged;
}

Result<> runtime::checkBounded(std::span<const Region> regions) {
  for (const Region &region : regions)
    if (std::ranges::any_of(region.arrays, &ArrayArgument::isUnbounded))
      return Error{ErrorKind::Argument,
                   "an argument is a bare address, so its memory cannot be "
                   "copied; pass a tensor"};
  return {};
}

Result<> runtime::relocate(std::span<const Region> regions,
                           StreamBuffer &memory) {
  TRY(checkBounded(regions));
  constexpr size_t alignment = 256;
  size_t total = 0;
  for (const Region &region : regions)
    total += region.size() + alignment;
  char *room = TRY(memory.reserve(total));

  char *next = room;
  for (const Region &region : regions) {
    next += (region.begin - reinterpret_cast<uintptr_t>(next)) % alignment;
    for (ArrayArgument *array : region.arrays)
      array->data =
          next + (reinterpret_cast<uintptr_t>(array->data) - region.begin);
    TRY(memory.stream.copy(next, region.contents, region.size()));
    next += region.size();
  }
  return {};
}
