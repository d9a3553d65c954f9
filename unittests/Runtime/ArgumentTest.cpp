#include "TestArrays.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace tilec;
using namespace tilec::runtime;

static ArrayArgument floats(uintptr_t address,
                            const std::vector<int64_t> &shape,
                            const std::vector<int64_t> &strides) {
  return makeArray(DType::Float32, address, shape, strides);
}

TEST(Argument, PacksInCuTilesOrder) {
  std::vector<Argument> arguments{ScalarArgument{DType::Int32, 7},
                                  ConstantConstraint{int64_t(128)},
                                  floats(4096, {2, 3}, {-8, 1})};
  EXPECT_EQ(packArguments(arguments),
            (std::vector<uint64_t>{7, 4096, 2, 3, uint64_t(-8), 1}));
}

TEST(Argument, RefusesArraysThatNoKernelCanTake) {
  EXPECT_TRUE(checkArray(floats(4096, {4}, {1})));
  EXPECT_TRUE(checkArray(floats(0, {0}, {1})));
  EXPECT_FALSE(checkArray(floats(0, {4}, {1})));
  EXPECT_FALSE(checkArray(floats(4098, {4}, {1})));
  EXPECT_FALSE(checkArray(floats(4096, {-1}, {1})));
}

TEST(Argument, OnlyExtentsAndStridesMustFitTheIndexType) {
  EXPECT_TRUE(fitsIndexType(floats(4096, {1 << 20, 1 << 20}, {1 << 20, 1})));
  for (ArrayArgument array : {floats(4096, {1LL << 31}, {1}),
                              floats(4096, {2}, {-(1LL << 31) - 1})}) {
    EXPECT_FALSE(fitsIndexType(array));
    array.indexType = DType::Int64;
    EXPECT_TRUE(fitsIndexType(array));
  }
}

TEST(Overlap, OrdinaryViewsDoNotOverlapThemselves) {
  EXPECT_FALSE(mayOverlapItself(floats(4096, {4, 8}, {8, 1})));
  EXPECT_FALSE(mayOverlapItself(floats(4096, {8, 4}, {-1, 16})));
  EXPECT_FALSE(mayOverlapItself(floats(4096, {1, 8, 1}, {0, 1, 1})));
  EXPECT_FALSE(mayOverlapItself(floats(4096, {0, 8}, {0, 0})));
}

TEST(Overlap, InterleavedAndEmptyArraysAreDisjoint) {
  EXPECT_FALSE(mayOverlap(floats(4096, {8}, {1}), floats(4128, {8}, {1})));
  EXPECT_FALSE(mayOverlap(floats(4096, {8}, {2}), floats(4100, {8}, {2})));
  EXPECT_FALSE(mayOverlap(floats(4096, {5, 4, 8}, {96, 24, 1}),
                          floats(4096 + 64, {5, 4, 8}, {96, 24, 1})));
  EXPECT_FALSE(mayOverlap(floats(4096, {8}, {1}), floats(4100, {0}, {1})));
}

TEST(Overlap, OnlySeparateRangesArePlainlyDisjoint) {
  auto beside = [](const Argument &other) {
    return arePlainlyDisjoint(std::vector<Argument>{
        floats(4096, {8}, {1}), ScalarArgument{DType::Int32, 7}, other});
  };
  EXPECT_TRUE(beside(floats(4128, {8}, {1})));
  EXPECT_FALSE(beside(floats(4124, {8}, {1})));
  EXPECT_FALSE(beside(floats(4128, {8}, {-1})));
  EXPECT_FALSE(
      beside(ListArgument{{floats(8192, {8}, {1}), floats(4096, {8}, {1})}}));
}

static std::multiset<int64_t> listBytes(const ArrayArgument &array) {
  std::multiset<int64_t> bytes;
  int64_t size = getByteSize(array.dtype);
  for (int64_t i = 0; i < array.shape[0]; ++i)
    for (int64_t j = 0; j < array.shape[1]; ++j)
      for (int64_t byte = 0; byte < size; ++byte)
        bytes.insert(reinterpret_cast<intptr_t>(array.data) + byte +
                     (i * array.strides[0] + j * array.strides[1]) * size);
  return bytes;
}

TEST(Overlap, IsNeverMissed) {
  std::mt19937 random(1);
  auto draw = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  auto drawArray = [&] {
    return makeArray(draw(0, 1) ? DType::Int8 : DType::Float16,
                     4096 + 2 * draw(0, 12), {draw(0, 4), draw(1, 4)},
                     {draw(-9, 9), draw(-3, 3)});
  };
  for (int trial = 0; trial < 20000; ++trial) {
    ArrayArgument a = drawArray();
    ArrayArgument b = drawArray();
    std::multiset<int64_t> ofA = listBytes(a);
    std::multiset<int64_t> ofB = listBytes(b);
    bool repeats = std::ranges::adjacent_find(ofA) != ofA.end();
    bool shares = std::ranges::find_first_of(ofA, ofB) != ofA.end();
    ASSERT_TRUE(!repeats || mayOverlapItself(a)) << trial;
    ASSERT_TRUE(!shares || mayOverlap(a, b)) << trial;
  }
}
