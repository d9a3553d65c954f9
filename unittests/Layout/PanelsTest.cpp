#include "tilec/Layout/Panels.h"

#include <gtest/gtest.h>

#include <array>

using namespace tilec;

namespace {
constexpr std::array<int64_t, 2> shape = {16, 128};
constexpr unsigned half = 2;

TEST(Panels, SwapPiecesByRow) {
  LinearMap offsets = Panels::along(shape, 1, 128, half).getOffsets(half);
  for (unsigned row = 0; row < 16; ++row)
    for (unsigned column = 0; column < 128; ++column)
      EXPECT_EQ(offsets(row * 128 + column),
                column / 64 * 1024 + row * 64 + (column % 64 ^ row % 8 * 8));
}

TEST(Panels, AreFoundFromTheirOffsets) {
  constexpr std::array<int64_t, 2> shape = {128, 128};
  for (unsigned axis : {0, 1})
    for (int64_t width : {16, 32, 128}) {
      Panels panels = Panels::along(shape, axis, width, half);
      EXPECT_EQ(Panels::find(shape, panels.getOffsets(half), half), panels);
    }
  EXPECT_FALSE(Panels::find(shape, LinearMap::ofBits(128 * 128 - 1), half));
}

TEST(Panels, ABoxIsOnePanel) {
  std::optional<Box> box = Box::find(shape, Panels::along(shape, 1, 128, half));
  ASSERT_TRUE(box);
  EXPECT_EQ(box->sides, (std::vector<Box::Side>{{1, 64}, {0, 16}}));
  EXPECT_EQ(box->origins, LinearMap::ofBits(64));
}

TEST(Panels, TheOtherAxesOfAnyRankAreRows) {
  constexpr std::array<int64_t, 4> deep = {1, 2, 8, 128};
  Panels panels = Panels::along(deep, 3, 128, half);
  EXPECT_EQ(panels.getOffsets(half),
            Panels::along(shape, 1, 128, half).getOffsets(half));
  std::optional<Box> box = Box::find(deep, panels);
  ASSERT_TRUE(box);
  EXPECT_EQ(box->sides,
            (std::vector<Box::Side>{{3, 64}, {2, 8}, {1, 2}, {0, 1}}));
}

TEST(Panels, RunAlongAnyAxis) {
  constexpr std::array<int64_t, 3> cube = {32, 64, 32};
  for (unsigned axis : {0, 1, 2})
    for (unsigned bytes : {1, 2, 4}) {
      Panels panels = Panels::along(cube, axis, cube[axis], bytes);
      LinearMap offsets = panels.getOffsets(bytes);
      EXPECT_EQ(offsets.getRank(), 16U);
      EXPECT_EQ(offsets(1U << std::countr_zero(getAxisBits(cube, axis))), 1U);
      EXPECT_EQ(Panels::find(cube, offsets, bytes), panels);
    }
}
} // namespace
