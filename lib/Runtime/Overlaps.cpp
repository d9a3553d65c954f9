#include "Overlaps.h"

#include <algorithm>
#include <set>

using namespace tilec;
using namespace tilec::runtime;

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

namespace {
struct Item {
  const ArrayArgument *array;
  /// Overlaps are looked for between items of different owners.
  uint32_t owner;
  ByteRange range;
};
using Items = std::span<Item>;
} // namespace

/// Orders `items` into clusters, of which no two have ranges that meet, and
/// gives those. With a `period`, ranges are taken modulo that.
static std::vector<Items> split(Items items, Wide period) {
  for (Item &item : items) {
    item.range = getByteRange(*item.array, period);
    if (period != 0) {
      Wide begin = (item.range.begin % period + period) % period;
      item.range = {begin, begin + (item.range.end - item.range.begin)};
    }
  }
  std::ranges::sort(items, {},
                    [](const Item &item) { return item.range.begin; });

  std::vector<size_t> starts;
  Wide end = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i == 0 || items[i].range.begin >= end)
      starts.push_back(i);
    end = i == 0 ? items[i].range.end : std::max(end, items[i].range.end);
  }
  // The last cluster may wrap around into the first ones, which then join it.
  auto isWrapped = [&](size_t start) {
    return period != 0 && items[start].range.begin < end - period;
  };
  auto firstFree = std::ranges::find_if_not(starts, isWrapped);
  if (firstFree == starts.end())
    return {items};
  size_t moved = *firstFree;
  std::ranges::rotate(items, items.begin() + ptrdiff_t(moved));

  std::vector<Items> clusters;
  for (auto start = firstFree; start != starts.end(); ++start) {
    size_t next = start + 1 == starts.end() ? items.size() : start[1] - moved;
    clusters.push_back(items.subspan(*start - moved, next - (*start - moved)));
  }
  return clusters;
}

/// Calls `visit` with clusters of `items`, such that arrays of two clusters are
/// disjoint, until that returns true. Arrays that interleave regularly, such as
/// the columns of a matrix, are parted by one of their strides.
template <typename Visit>
static bool anyCluster(Items items, Visit &visit) {
  constexpr size_t few = 8;
  if (items.size() <= few)
    return visit(items);
  const ArrayArgument &first = *items.front().array;
  for (unsigned axis = 0; axis <= first.rank; ++axis) {
    Wide period = axis == 0 ? 0 : magnitude(getByteStride(first, axis - 1));
    if (std::vector<Items> clusters = split(items, period); clusters.size() > 1)
      return std::ranges::any_of(
          clusters, [&](Items cluster) { return anyCluster(cluster, visit); });
  }
  // In this order an item is near those that it overlaps.
  split(items, 0);
  return visit(items);
}

static void append(std::vector<Item> &items, const ArrayArgument &array,
                   uint32_t owner) {
  if (!array.empty())
    items.push_back({&array, owner, {}});
}

static bool anyOverlap(Items first, Items second) {
  for (const Item &lhs : first)
    for (const Item &rhs : second)
      if (mayOverlap(*lhs.array, *rhs.array))
        return true;
  return false;
}

bool runtime::anyTwoOverlap(std::span<const ArrayArgument> arrays) {
  std::vector<Item> items;
  items.reserve(arrays.size());
  for (const ArrayArgument &array : arrays)
    append(items, array, 0);
  auto visit = [](Items cluster) {
    for (size_t i = 1; i < cluster.size(); ++i)
      if (anyOverlap(cluster.subspan(i - 1, 1), cluster.subspan(i)))
        return true;
    return false;
  };
  return anyCluster(items, visit);
}

std::vector<std::pair<uint32_t, uint32_t>>
runtime::findOverlaps(Arguments arguments) {
  size_t owners = 0, count = 0;
  for (const Argument &argument : arguments) {
    owners += !getArrays(argument).empty();
    count += getArrays(argument).size();
  }
  if (owners < 2)
    return {};
  std::vector<Item> items;
  items.reserve(count);
  for (uint32_t i = 0; i < arguments.size(); ++i)
    for (const ArrayArgument &array : getArrays(arguments[i]))
      append(items, array, i);

  std::set<std::pair<uint32_t, uint32_t>> pairs;
  auto visit = [&](Items cluster) {
    if (cluster.size() < 2)
      return false;
    std::ranges::sort(cluster, {}, [](const Item &item) {
      return std::pair(item.owner, item.range.begin);
    });
    auto takeOwner = [](Items &rest) {
      auto end =
          std::ranges::upper_bound(rest, rest[0].owner, {}, &Item::owner);
      return Items(std::exchange(rest, {end, rest.end()}).begin(), end);
    };
    while (!cluster.empty()) {
      Items lhs = takeOwner(cluster);
      for (Items rest = cluster; !rest.empty();) {
        Items rhs = takeOwner(rest);
        if (std::pair pair(lhs[0].owner, rhs[0].owner);
            !pairs.contains(pair) && anyOverlap(lhs, rhs))
          pairs.insert(pair);
      }
    }
    return false;
  };
  anyCluster(items, visit);
  return {pairs.begin(), pairs.end()};
}
