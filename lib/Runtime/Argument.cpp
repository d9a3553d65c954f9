#include "tilec/Runtime/Argument.h"

#include <algorithm>
#include <bit>
#include <utility>

using namespace tilec;
using namespace tilec::runtime;

static_assert(std::endian::native == std::endian::little,
              "a value must start at the first byte of its slot");

bool ArrayArgument::empty() const {
  return std::count(shape.begin(), shape.begin() + rank, 0) != 0;
}

/// Past every address of a process or a GPU.
static constexpr uintptr_t endOfMemory = uintptr_t(1) << 62;

void ArrayArgument::pointAt(uintptr_t address, uintptr_t begin, uintptr_t end) {
  int shift = std::countr_zero(getByteSize(dtype));
  isPointer = true;
  pointerOffset = int64_t(address - std::min(begin, address)) >> shift;
  data = reinterpret_cast<void *>(address - (pointerOffset << shift));
  rank = 1;
  shape[0] =
      pointerOffset + (int64_t(std::max(end, address) - address) >> shift);
  strides[0] = 1;
}

void ArrayArgument::pointAt(uintptr_t address) {
  pointAt(address, 1, address ? endOfMemory : 0);
}

bool ArrayArgument::isUnbounded() const {
  return isPointer &&
         uintptr_t(shape[0]) * getByteSize(dtype) > endOfMemory / 2;
}

std::vector<int64_t> ListArgument::describeItems() const {
  std::vector<int64_t> rows;
  rows.reserve(items.size() * (1 + 2 * items.front().rank));
  for (const ArrayArgument &item : items) {
    rows.push_back((reinterpret_cast<intptr_t>(item.data) -
                    reinterpret_cast<intptr_t>(items.front().data)) /
                   int64_t(getByteSize(item.dtype)));
    for (const auto *values : {&item.shape, &item.strides})
      for (unsigned axis = 0; axis < item.rank; ++axis)
        rows.push_back((*values)[axis]);
  }
  return rows;
}

ArrayArgument ListArgument::getTable() const {
  int64_t width = 1 + 2 * int64_t(items.front().rank);
  return {.data = const_cast<void *>(table),
          .dtype = DType::Int64,
          .readOnly = true,
          .rank = 2,
          .shape = {int64_t(items.size()), width},
          .strides = {width, 1}};
}

size_t runtime::getPosition(Arguments arguments, size_t index) {
  size_t position = 0, itemsToCome = 0;
  for (const Argument &argument : arguments.first(index + 1)) {
    if (itemsToCome == 0)
      ++position;
    else
      --itemsToCome;
    if (const auto *tuple = std::get_if<TupleArgument>(&argument))
      itemsToCome += tuple->size;
  }
  return position;
}

const Argument *runtime::findPassed(Arguments arguments, size_t position) {
  size_t passed = 0;
  for (const Argument &argument : arguments) {
    passed += std::holds_alternative<ListArgument>(argument)
                  ? 2
                  : std::holds_alternative<ArrayArgument>(argument) ||
                        std::holds_alternative<ScalarArgument>(argument);
    if (passed > position)
      return &argument;
  }
  return nullptr;
}

size_t runtime::packArguments(Arguments arguments, std::span<uint64_t> room) {
  size_t count = 0;
  auto append = [&](uint64_t word) {
    if (count < room.size())
      room[count] = word;
    ++count;
  };
  auto appendArray = [&](const ArrayArgument &array) {
    append(array.getAddress());
    if (array.isPointer)
      return;
    for (const auto *values : {&array.shape, &array.strides})
      for (unsigned axis = 0; axis < array.rank; ++axis)
        append((*values)[axis]);
  };
  for (const Argument &argument : arguments) {
    if (const auto *array = std::get_if<ArrayArgument>(&argument)) {
      appendArray(*array);
    } else if (const auto *scalar = std::get_if<ScalarArgument>(&argument)) {
      append(scalar->bits);
    } else if (const auto *list = std::get_if<ListArgument>(&argument)) {
      appendArray(list->getTable());
      appendArray(list->items.front());
    }
  }
  return count;
}

std::vector<uint64_t> runtime::packArguments(Arguments arguments) {
  std::vector<uint64_t> slots(packArguments(arguments, {}));
  packArguments(arguments, slots);
  return slots;
}

Result<> runtime::checkArray(const ArrayArgument &array) {
  for (unsigned axis = 0; axis < array.rank; ++axis)
    if (array.shape[axis] < 0)
      return Error{ErrorKind::Argument, "an extent is negative"};
  if (!array.data && !array.empty())
    return Error{ErrorKind::Argument, "it has no memory"};
  unsigned size = getByteSize(array.dtype);
  if (reinterpret_cast<uintptr_t>(array.data) & (size - 1))
    return Error{ErrorKind::Argument, "its address is not a multiple of " +
                                          std::to_string(size) +
                                          " bytes, the size of an element"};
  return {};
}

bool runtime::fitsIndexType(const ArrayArgument &array) {
  if (array.indexType == DType::Int64 || array.isPointer)
    return true;
  for (unsigned axis = 0; axis < array.rank; ++axis)
    if (!std::in_range<int32_t>(array.shape[axis]) ||
        !std::in_range<int32_t>(array.strides[axis]))
      return false;
  return true;
}

bool runtime::isSmall(const ArrayArgument &array) {
  if (array.isPointer)
    return array.shape[0] * getByteSize(array.dtype) < int64_t(1) << 31;
  uint64_t count = 1, span = 0;
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    // Capped, so that no product wraps.
    constexpr int64_t cap = int64_t(1) << 31;
    int64_t extent = std::min(array.shape[axis], cap);
    if (extent == 0)
      return true;
    count *= extent;
    span += std::abs(std::clamp(array.strides[axis], -cap, cap)) * (extent - 1);
    if ((count | span) >= cap)
      return array.empty();
  }
  return true;
}
