#include "tilec/Layout/TensorLayout.h"

#include <gtest/gtest.h>

using namespace tilec;

constexpr BlockShape fourWarps{5, 2}, eightWarps{5, 3};

TEST(TensorLayout, AThreadHasARow) {
  TensorLayout layout = *TensorLayout::ofRows(128, 32, 4, fourWarps);
  for (Index thread = 0; thread < 128; ++thread)
    EXPECT_EQ(layout.threads.getThreads()(thread), thread * 32);
  for (Index column = 0; column < 32; ++column)
    EXPECT_EQ(layout.offsets((77 * 32) + column), column);
}

TEST(TensorLayout, FurtherRowsFollowAlongTheLanes) {
  TensorLayout layout = *TensorLayout::ofRows(256, 32, 4, eightWarps);
  EXPECT_EQ(layout.offsets((128 * 32) + 5), 37U);
  EXPECT_EQ(layout.threads.warps(4), 128U * 32);
}

TEST(TensorLayout, TwoThreadsShareOneOf64Rows) {
  TensorLayout layout = *TensorLayout::ofRows(64, 32, 4, fourWarps);
  EXPECT_EQ(layout.threads.lanes(16), 16U);
  EXPECT_EQ(layout.threads.warps(1), 16U * 32);
  EXPECT_FALSE(TensorLayout::ofRows(64, 4, 2, eightWarps));
}

TEST(TensorLayout, AWordHasFourScalesOfOneLine) {
  TensorLayout left = TensorLayout::ofScales(128, 8, true, fourWarps),
               right = TensorLayout::ofScales(128, 8, false, fourWarps);
  for (Index line = 0; line < 128; ++line)
    for (Index block = 0; block < 8; ++block) {
      Index offset = (block % 4) + (line / 32 * 4) + (block / 4 * 16);
      EXPECT_EQ(left.offsets((line * 8) + block), offset);
      EXPECT_EQ(right.offsets((block * 128) + line), offset);
    }
}
