#include "tilec/Runtime/Specialization.h"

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

TEST(Overlap, IsNeverMissedAmongManyArrays) {
  std::mt19937 random(2);
  auto draw = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  std::array<int, 2> outcomes{};
  for (int trial = 0; trial < 5000; ++trial) {
    // Pieces of a few matrices, whose rows need not start at address 0.
    int64_t pitch = draw(20, 90);
    std::vector<Argument> arguments{ListArgument{}, ListArgument{}};
    std::array<std::set<int64_t>, 2> bytes;
    bool repeats = false;
    for (int item = 0; item < 20; ++item) {
      ArrayArgument array =
          makeArray(DType::Int8, 4096 + draw(0, 400), {draw(1, 3), draw(0, 2)},
                    {draw(0, 9) ? pitch : -pitch, 1});
      std::get<ListArgument>(arguments[item % 2]).items.push_back(array);
      for (int64_t byte : listBytes(array))
        repeats |= !bytes[item % 2].insert(byte).second && item % 2 == 0;
    }
    bool shares =
        std::ranges::find_first_of(bytes[0], bytes[1]) != bytes[0].end();
    Signature signature = deriveSignature("", arguments);
    const auto &list = *signature.parameters[0].as<ListConstraint>();
    ASSERT_TRUE(!repeats || list.elementsMayAlias) << trial;
    ASSERT_TRUE(!shares || !list.element.aliasGroups.empty()) << trial;
    ++outcomes[list.element.aliasGroups.empty()];
  }
  EXPECT_GT(std::ranges::min(outcomes), 500);
}

/// To compare each two would take minutes.
TEST(Overlap, IsFoundAmongTheColumnsOfAWideMatrix) {
  constexpr int64_t width = 200000;
  std::vector<Argument> arguments{ListArgument{}, ListArgument{}};
  for (int64_t column = 0; column < width; ++column)
    std::get<ListArgument>(arguments[column % 2])
        .items.push_back(floats(4096 + 4 * column, {3}, {width}));
  auto derive = [&] {
    return *deriveSignature("", arguments).parameters[0].as<ListConstraint>();
  };
  EXPECT_TRUE(derive().element.aliasGroups.empty());
  std::get<ListArgument>(arguments[0])
      .items.push_back(floats(4096 + 4 * 777, {3}, {width}));
  EXPECT_FALSE(derive().element.aliasGroups.empty());
  EXPECT_FALSE(derive().elementsMayAlias);
}

static ArrayArgument pointer(uintptr_t address, uintptr_t begin,
                             uintptr_t end) {
  ArrayArgument result{};
  result.pointAt(address, begin, end);
  return result;
}

TEST(Pointer, IsPassedAsItsAddressAlone) {
  std::vector<Argument> arguments{pointer(4112, 4096, 8192),
                                  ScalarArgument{DType::Int32, 7}};
  EXPECT_EQ(packArguments(arguments), (std::vector<uint64_t>{4112, 7}));
}

TEST(Pointer, MayOverlapWhateverSharesItsMemory) {
  ArrayArgument anywhere{};
  anywhere.pointAt(65536);
  EXPECT_TRUE(anywhere.isUnbounded());
  auto derive = [](const std::vector<Argument> &arguments) {
    return deriveSignature("k", arguments).parametersStr();
  };
  EXPECT_EQ(derive({pointer(4100, 4096, 8192), pointer(8192, 8192, 9000)}),
            "*float32{small}, *float32@16{small}");
  EXPECT_EQ(derive({pointer(4100, 4096, 8192), pointer(8000, 4096, 8192)}),
            "*float32{small,alias='arg0'}, *float32@16{small,alias='arg0'}");
  EXPECT_EQ(derive({pointer(4096, 4096, 8192), anywhere}),
            "*float32@16{small,alias='arg0'}, *float32@16{alias='arg0'}");
}

TEST(Scalar, MustKeepWhatWasPromisedOfItsValue) {
  auto keeps = [](std::string_view promise, int32_t value) {
    std::vector<Argument> arguments{
        ScalarArgument{DType::Int32, uint32_t(value)}};
    return bool(checkArguments(*Signature::parse("k", promise), arguments));
  };
  EXPECT_TRUE(keeps("int32@16", 32));
  EXPECT_FALSE(keeps("int32@16", -32));
  EXPECT_TRUE(keeps("int32@3", 6));
  EXPECT_FALSE(keeps("int32@16", 8));
  EXPECT_TRUE(keeps("int32(1)", 1));
  EXPECT_FALSE(keeps("int32(1)", 17));
}
