#include "tilec/Layout/LinearMap.h"

#include <algorithm>
#include <cassert>

using namespace tilec;

LinearMap LinearMap::ofBits(uint32_t mask) {
  LinearMap map;
  for (; mask; mask &= mask - 1)
    map.columns.push_back(mask & -mask);
  return map;
}

bool LinearMap::contains(uint32_t column) const {
  return std::ranges::find(columns, column) != columns.end();
}

uint32_t LinearMap::operator()(uint32_t input) const {
  uint32_t output = 0;
  for (; input; input &= input - 1) {
    assert(unsigned(std::countr_zero(input)) < size() && "input too wide");
    output ^= columns[std::countr_zero(input)];
  }
  return output;
}

LinearMap LinearMap::operator()(const LinearMap &inner) const {
  LinearMap composed = inner;
  for (uint32_t &column : composed.columns)
    column = (*this)(column);
  return composed;
}

LinearMap LinearMap::operator+(const LinearMap &other) const {
  LinearMap joined = *this;
  joined.columns.insert(joined.columns.end(), other.columns.begin(),
                        other.columns.end());
  return joined;
}

LinearMap LinearMap::take(unsigned count) const {
  return {{columns.begin(), columns.begin() + std::min(count, size())}};
}

LinearMap LinearMap::without(uint32_t mask) const {
  LinearMap rest = *this;
  std::erase_if(rest.columns,
                [&](uint32_t column) { return !(column & ~mask); });
  return rest;
}

uint32_t LinearMap::getSupport() const {
  uint32_t support = 0;
  for (uint32_t column : columns)
    support |= column;
  return support;
}

unsigned LinearMap::getRank() const {
  std::vector<uint32_t> basis;
  for (uint32_t column : columns) {
    for (uint32_t pivot : basis)
      column = std::min(column, column ^ pivot);
    if (column)
      basis.push_back(column);
  }
  return basis.size();
}

uint32_t LinearMap::invert(uint32_t image) const {
  uint32_t input = 0;
  for (unsigned bit = 0; bit < size(); ++bit)
    if (columns[bit] & image)
      input |= 1U << bit;
  return input;
}

Index tilec::getAxisBits(Shape shape, unsigned axis) {
  int64_t step = 1;
  for (int64_t extent : shape.subspan(axis + 1))
    step *= extent;
  return (shape[axis] - 1) * step;
}

LinearMap tilec::getProjection(Shape shape, Shape smaller) {
  LinearMap map;
  Index next = 1;
  for (size_t axis = shape.size(); axis-- > 0;)
    for (int64_t bit = 1; bit < shape[axis]; bit *= 2) {
      bool isKept = smaller[axis] != 1;
      map.columns.push_back(isKept ? next : 0);
      next <<= unsigned(isKept);
    }
  return map;
}

LinearMap tilec::getPermutation(Shape shape, std::span<const int64_t> axes) {
  LinearMap map;
  for (int64_t axis : axes)
    map = LinearMap::ofBits(getAxisBits(shape, axis)) + map;
  return map;
}

LinearMap tilec::invertPermutation(const LinearMap &permutation) {
  LinearMap inverse = LinearMap::ofBits(permutation.getSupport());
  for (uint32_t &column : inverse.columns)
    column = permutation.invert(column);
  return inverse;
}
