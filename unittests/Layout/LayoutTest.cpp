#include "tilec/Layout/ProductLayout.h"
#include "tilec/Layout/SharedLayout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>

using namespace tilec;

namespace {
constexpr BlockShape fourWarps = {5, 2};

/// mma.m16n8k16, as the PTX ISA draws it.
Fragments getTensorFragments() {
  return {{16, 8, 16},
          {{{1, 128, 8}}, {{2, 4, 16, 32, 64}}, {}},
          {{{8, 64}}, {{16, 32, 1, 2, 4}}, {}},
          {{{1, 64}}, {{2, 4, 8, 16, 32}}, {}}};
}

/// mma.m16n8k32 of bytes, and mma.m16n8k8 of words.
Fragments getByteFragments() {
  return {{16, 8, 32},
          {{{1, 2, 256, 16}}, {{4, 8, 32, 64, 128}}, {}},
          {{{8, 16, 128}}, {{32, 64, 1, 2, 4}}, {}},
          getTensorFragments().acc};
}

Fragments getWordFragments() {
  return {{16, 8, 8},
          {{{64, 4}}, {{1, 2, 8, 16, 32}}, {}},
          {{{32}}, {{8, 16, 1, 2, 4}}, {}},
          getTensorFragments().acc};
}

/// Every element that a warp holds, by lane and then by register.
std::vector<Index> listElements(const RegisterLayout &layout) {
  LinearMap both = layout.registers + layout.lanes;
  std::vector<Index> elements;
  for (uint32_t place = 0; place < both.getNumInputs(); ++place)
    elements.push_back(both(place));
  return elements;
}

RegisterLayout getRandomLayout(std::mt19937 &random, unsigned bits) {
  LinearMap order = LinearMap::ofBits((1U << bits) - 1);
  std::ranges::shuffle(order.columns, random);
  return getBlockedLayout(order, random() % 4, fourWarps);
}

/// Counts the words in each bank for the first phase, one address at a time.
unsigned countConflicts(const SharedAccess &access, const LinearMap &offsets,
                        unsigned bytes) {
  unsigned rowBytes = access.row.getNumInputs() * bytes;
  std::map<unsigned, std::set<unsigned>> banks;
  size_t most = 0;
  for (unsigned lane = 0; lane < 128 / std::max(rowBytes, 4U); ++lane)
    for (unsigned byte = 0; byte < rowBytes; ++byte) {
      unsigned word = (offsets(access.addresses(lane)) * bytes + byte) / 4;
      banks[word % 32].insert(word);
      most = std::max(most, banks[word % 32].size());
    }
  return most;
}
} // namespace

TEST(LinearMap, CompositionAppliesTheInnerMapFirst) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    LinearMap outer, inner;
    for (int bit = 0; bit < 6; ++bit) {
      outer.columns.push_back(random() % 64);
      inner.columns.push_back(random() % 64);
    }
    std::set<uint32_t> image;
    for (uint32_t x = 0; x < 64; ++x) {
      ASSERT_EQ(outer(inner)(x), outer(inner(x)));
      image.insert(outer(x));
    }
    ASSERT_EQ(image.size(), 1U << outer.getRank());
  }
}

TEST(LinearMap, ViewsFindTheirSource) {
  std::array<int64_t, 3> shape = {2, 4, 8}, smaller = {2, 1, 8},
                         axes = {2, 0, 1};
  LinearMap projection = getProjection(shape, smaller);
  LinearMap permutation = getPermutation(shape, axes);
  for (Index index = 0; index < 64; ++index) {
    Index i = index / 32, j = index / 8 % 4, k = index % 8;
    EXPECT_EQ(projection(index), i * 8 + k);
    EXPECT_EQ(permutation(k * 8 + i * 4 + j), index);
    EXPECT_EQ(invertPermutation(permutation)(index), k * 8 + i * 4 + j);
  }
}

TEST(RegisterLayout, VectorShrinksBeforeThreadsIdle) {
  RegisterLayout layout =
      getBlockedLayout(LinearMap::ofBits(255), 3, fourWarps);
  EXPECT_EQ(layout.registers, LinearMap{{1}});
  EXPECT_FALSE(layout.hasCopies());
  EXPECT_TRUE(
      getBlockedLayout(LinearMap::ofBits(63), 3, fourWarps).hasCopies());
}

TEST(RegisterLayout, MovedBitsEndInRegisters) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    unsigned bits = 1 + random() % 13;
    Index moved = random() % (1U << bits);
    RegisterLayout layout =
        moveToRegisters(getRandomLayout(random, bits), moved);
    ASSERT_TRUE(layout.isValid(1 << bits));
    ASSERT_EQ(layout.registers.getSupport() & moved, moved);
  }
}

TEST(ProductLayout, EveryShapeIsCovered) {
  for (const Fragments &instruction : {Fragments(), getTensorFragments()})
    for (int64_t m = instruction.shape.m; m <= 256; m *= 2)
      for (int64_t n = instruction.shape.n; n <= 256; n *= 2)
        for (bool wantsWholeRows : {false, true}) {
          ProductLayout product({m, n, 32}, instruction);
          RegisterLayout acc =
              product.chooseAccumulator(fourWarps, wantsWholeRows);
          ASSERT_TRUE(acc.isValid(m * n)) << m << "x" << n;
          ASSERT_TRUE(product.getLhs(acc, 32).isValid(m * 32));
          ASSERT_TRUE(product.getRhs(acc, 32).isValid(32 * n));
        }
}

TEST(ProductLayout, FewRowsOrColumnsAreCovered) {
  for (int64_t few : {1, 2, 4, 8})
    for (int64_t many : {16, 64, 256})
      for (auto [m, n] : {std::pair(few, many), {many, few}}) {
        ProductLayout product({m, n, 32}, getTensorFragments());
        RegisterLayout acc = product.chooseAccumulator(fourWarps, false);
        ASSERT_TRUE(acc.isValid(m * n)) << m << "x" << n;
        ASSERT_TRUE(product.getLhs(acc, 32).isValid(m * 32));
        ASSERT_TRUE(product.getRhs(acc, 32).isValid(32 * n));
      }
}

TEST(ProductLayout, PaddingRepeatsRowsAndColumns) {
  constexpr Index k = 64;
  Fragments own = getTensorFragments();
  for (Index m : {1, 2, 8, 32})
    for (Index n : {1, 4, 16}) {
      ProductLayout product({m, n, k}, own);
      auto expectRepeats = [&](RegisterLayout Fragments::*operand, Index width,
                               Index rows, Index columns) {
        std::vector<Index> expected = listElements(own.*operand);
        for (Index &index : expected)
          index = index / width % rows * columns + index % width % columns;
        EXPECT_EQ(listElements(product.getPaddedFragments().*operand), expected)
            << m << "x" << n;
        EXPECT_FALSE((product.getFragments().*operand).registers.contains(0));
      };
      expectRepeats(&Fragments::lhs, 16, m, k);
      expectRepeats(&Fragments::rhs, 8, k, n);
      expectRepeats(&Fragments::acc, 8, m, n);
    }
}

TEST(ProductLayout, WholeRowsChainWithoutMovingData) {
  ProductLayout first({128, 32, 64}, getTensorFragments());
  ProductLayout second({128, 64, 32}, getTensorFragments());
  EXPECT_TRUE(isSameAcrossThreads(
      first.chooseAccumulator(fourWarps, true),
      second.getLhs(second.chooseAccumulator(fourWarps, true), 32)));
}

TEST(SharedLayout, RankCountsConflictsAsBanksDo) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 500; ++trial) {
    unsigned bits = 1 + random() % 13, bytes = 1U << random() % 4;
    SharedUser writer = {getRandomLayout(random, bits)};
    SharedUser reader = {getRandomLayout(random, bits), true};
    Index rounds = chooseRounds(writer.layout, reader.layout, random() % 3);
    LinearMap chosen = chooseSharedLayout(writer, reader, bytes, rounds);
    unsigned kept = bits - std::popcount(rounds);
    ASSERT_EQ(chosen.getRank(), kept);
    ASSERT_EQ(chosen.getSupport(), (1U << kept) - 1);
    for (const LinearMap &offsets :
         {chosen, LinearMap::ofBits((1U << bits) - 1)})
      for (const SharedUser &user : {writer, reader}) {
        SharedAccess access = planSharedAccess(user, offsets, bytes);
        ASSERT_EQ(getBankConflicts(access, offsets, bytes),
                  countConflicts(access, offsets, bytes));
      }
  }
}

TEST(SharedLayout, TensorOperandsHaveNoConflictInEitherOrder) {
  for (int64_t side : {32, 64, 128, 256})
    for (int64_t k : {32, 64, 128}) {
      ProductLayout product({side, side, k}, getTensorFragments());
      RegisterLayout acc = product.chooseAccumulator(fourWarps, false);
      for (bool isLeft : {false, true})
        for (std::array<int64_t, 2> axes :
             {std::array<int64_t, 2>{0, 1}, {1, 0}}) {
          std::array<int64_t, 2> shape = {isLeft ? side : k, isLeft ? k : side};
          SharedUser writer = {
              getBlockedLayout(getPermutation(shape, axes), 3, fourWarps)};
          SharedUser reader = {
              isLeft ? product.getLhs(acc, 16) : product.getRhs(acc, 16), true};
          LinearMap offsets = chooseSharedLayout(writer, reader, 2);
          SharedAccess write = planSharedAccess(writer, offsets, 2);
          SharedAccess read = planSharedAccess(reader, offsets, 2);
          EXPECT_EQ(write.elements.getNumInputs(), 8U);
          EXPECT_NE(read.kind, SharedAccess::Kind::Vector);
          EXPECT_EQ(getBankConflicts(write, offsets, 2), 1U);
          EXPECT_EQ(getBankConflicts(read, offsets, 2), 1U);
        }
    }
}

TEST(SharedLayout, BytesAndWordsAreMatricesOnlyAlongTheirDepth) {
  constexpr std::array<int64_t, 2> shape = {64, 64}, transposed = {1, 0};
  for (const auto &[instruction, bytes] :
       {std::pair(getByteFragments(), 1U), {getWordFragments(), 4U}}) {
    ProductLayout product({64, 64, 64}, instruction);
    RegisterLayout acc = product.chooseAccumulator(fourWarps, false);
    SharedUser reader = {product.getLhs(acc, instruction.shape.k), true};
    LinearMap byRows = LinearMap::ofBits(64 * 64 - 1);
    EXPECT_EQ(
        planSharedAccess(reader, getPermutation(shape, transposed), bytes).kind,
        SharedAccess::Kind::Vector);

    SharedUser writer = {
        getBlockedLayout(byRows, std::countr_zero(16 / bytes), fourWarps)};
    LinearMap offsets = chooseSharedLayout(writer, reader, bytes);
    SharedAccess read = planSharedAccess(reader, offsets, bytes);
    ASSERT_EQ(read.kind, SharedAccess::Kind::Matrices);
    ASSERT_EQ(read.elements.getNumInputs() * bytes, 16U);
    EXPECT_EQ(getBankConflicts(read, offsets, bytes), 1U);

    // ldmatrix gives a lane word `lane % 4` of row `lane / 4` of each matrix.
    unsigned perWord = 4 / bytes;
    for (unsigned lane = 0; lane < 32; ++lane)
      for (unsigned i = 0; i < read.elements.getNumInputs(); ++i)
        ASSERT_EQ(offsets(reader.layout.lanes(lane) ^ read.elements(i)),
                  offsets(read.addresses(i / perWord * 8 + lane / 4)) +
                      lane % 4 * perWord + i % perWord);
  }
}
