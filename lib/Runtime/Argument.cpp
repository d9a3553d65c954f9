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

namespace {

/// Products of extents and strides, which a made-up array could overflow in 64
/// bits.
using Wide = __int128;

/// The bytes [begin, end) from an array's lowest element to its highest.
struct ByteRange {
  Wide begin;
  Wide end;
};

} // namespace

static Wide magnitude(Wide value) { return value < 0 ? -value : value; }

static Wide getByteStride(const ArrayArgument &array, unsigned axis) {
  return Wide(array.strides[axis]) * getByteSize(array.dtype);
}

/// With a `period`, leaves out the axes that move by a multiple of it, so that
/// every byte of the array is in the range modulo `period`.
static ByteRange getByteRange(const ArrayArgument &array, Wide period = 0) {
  Wide address = reinterpret_cast<uintptr_t>(array.data);
  Wide size = getByteSize(array.dtype);
  ByteRange range{address, address + size};
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    Wide stride = array.strides[axis] * size;
    if (period == 0 || stride % period != 0)
      (stride < 0 ? range.begin : range.end) +=
          stride * (array.shape[axis] - 1);
  }
  return range;
}

static bool areDisjointModulo(const ArrayArgument &lhs,
                              const ArrayArgument &rhs, Wide period) {
  ByteRange a = getByteRange(lhs, period);
  ByteRange b = getByteRange(rhs, period);
  Wide gap = ((b.begin - a.begin) % period + period) % period;
  return gap >= a.end - a.begin && gap + (b.end - b.begin) <= period;
}

bool runtime::mayOverlap(const ArrayArgument &lhs, const ArrayArgument &rhs) {
  ByteRange a = getByteRange(lhs);
  ByteRange b = getByteRange(rhs);
  if (a.end <= b.begin || b.end <= a.begin || lhs.empty() || rhs.empty())
    return false;
  for (const ArrayArgument *array : {&lhs, &rhs})
    for (unsigned axis = 0; axis < array->rank; ++axis)
      if (Wide period = magnitude(getByteStride(*array, axis));
          period != 0 && areDisjointModulo(lhs, rhs, period))
        return false;
  return true;
}

bool runtime::arePlainlyDisjoint(Arguments arguments) {
  std::array<ByteRange, 16> ranges;
  size_t count = 0;
  for (const Argument &argument : arguments) {
    std::span<const ArrayArgument> arrays = getArrays(argument);
    if (arrays.empty())
      continue;
    if (arrays.size() > 1 || count == ranges.size())
      return false;
    ByteRange next = getByteRange(arrays.front());
    for (const ByteRange &range : std::span(ranges).first(count))
      if (range.begin < next.end && next.begin < range.end)
        return false;
    ranges[count++] = next;
  }
  return true;
}

bool runtime::mayOverlapItself(const ArrayArgument &array) {
  // Elements are distinct if each axis steps past all that the axes of smaller
  // stride reach. Of two equal strides, each counts against the other.
  for (unsigned axis = 0; axis < array.rank; ++axis) {
    if (array.shape[axis] <= 1)
      continue;
    Wide step = magnitude(array.strides[axis]);
    Wide reach = 0;
    for (unsigned other = 0; other < array.rank; ++other)
      if (Wide stride = magnitude(array.strides[other]);
          other != axis && stride <= step)
        reach += stride * (array.shape[other] - 1);
    if (step <= reach)
      return !array.empty();
  }
  return false;
}
