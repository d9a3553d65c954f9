#include "Regions.h"

#include <algorithm>

using namespace tilec;
using namespace tilec::runtime;

char *Region::moveTo(char *room) {
  char *start = room + (begin - reinterpret_cast<uintptr_t>(room)) % alignment;
  for (ArrayArgument *array : arrays)
    array->data = start + (reinterpret_cast<uintptr_t>(array->data) - begin);
  return start;
}

static Region enclose(ArrayArgument &array) {
  auto address = reinterpret_cast<uintptr_t>(array.data);
  int64_t size = getByteSize(array.dtype);
  Region region{address, address + size, {&array}};
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    int64_t reach = array.strides[axis] * size * (array.shape[axis] - 1);
    (reach < 0 ? region.begin : region.end) += reach;
  }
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
