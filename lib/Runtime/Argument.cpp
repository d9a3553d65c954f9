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

template <typename Word>
static void appendAxes(std::vector<Word> &words, const ArrayArgument &array) {
  for (const auto *values : {&array.shape, &array.strides})
    for (unsigned axis = 0; axis < array.rank; ++axis)
      words.push_back((*values)[axis]);
}

std::vector<int64_t> ListArgument::describeItems() const {
  std::vector<int64_t> rows;
  rows.reserve(items.size() * (1 + 2 * items.front().rank));
  for (const ArrayArgument &item : items) {
    rows.push_back((reinterpret_cast<intptr_t>(item.data) -
                    reinterpret_cast<intptr_t>(items.front().data)) /
                   int64_t(getByteSize(item.dtype)));
    appendAxes(rows, item);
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

std::vector<uint64_t> runtime::packArguments(Arguments arguments) {
  std::vector<uint64_t> slots;
  // Enough for matrices, so that most launches allocate once.
  slots.reserve(arguments.size() * 5);
  auto appendArray = [&](const ArrayArgument &array) {
    slots.push_back(reinterpret_cast<uintptr_t>(array.data));
    appendAxes(slots, array);
  };
  for (const Argument &argument : arguments) {
    if (const auto *scalar = std::get_if<ScalarArgument>(&argument))
      slots.push_back(scalar->bits);
    if (const auto *list = std::get_if<ListArgument>(&argument))
      appendArray(list->getTable());
    if (auto arrays = getArrays(argument); !arrays.empty())
      appendArray(arrays.front());
  }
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
  if (array.indexType == DType::Int64)
    return true;
  for (unsigned axis = 0; axis < array.rank; ++axis)
    if (!std::in_range<int32_t>(array.shape[axis]) ||
        !std::in_range<int32_t>(array.strides[axis]))
      return false;
  return true;
}

bool runtime::isSmall(const ArrayArgument &array) {
  __int128 count = 1, span = 0;
  for (unsigned axis = 0; axis < array.rank && count != 0; ++axis) {
    __int128 reach = __int128(array.strides[axis]) * (array.shape[axis] - 1);
    count *= array.shape[axis];
    span += std::max(reach, -reach);
    if (count > INT32_MAX || span > INT32_MAX)
      return array.empty();
  }
  return true;
}
