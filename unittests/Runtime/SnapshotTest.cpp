#include "tilec/Runtime/Snapshot.h"

#include "TestArrays.h"
#include "tilec/Runtime/Device.h"

#include <gtest/gtest.h>

#include <numeric>

using namespace tilec;
using namespace tilec::runtime;

namespace {
struct Snapshot : testing::Test {
  void SetUp() override {
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<Argument> arguments{
        view(9, 4, -3), ConstantConstraint{true}, TupleArgument{2},
        ScalarArgument{DType::Int64, 7},
        ListArgument{{view(6, 2, 1), view(41, 3, 2), view(0, 0, 1)}}};
    bytes = *takeSnapshot(arguments, *stream);
    numbers.fill(-1);
  }

  ArrayArgument view(int first, int64_t length, int64_t stride) {
    return makeArray(DType::Int32, reinterpret_cast<uintptr_t>(&numbers[first]),
                     {length}, {stride});
  }

  std::array<int32_t, 64> numbers;
  std::unique_ptr<Stream> stream = getCPUDevice().openStream(nullptr);
  StreamBuffer memory{*stream};
  std::string bytes;
};
} // namespace

TEST_F(Snapshot, KeepsContentsAlignmentAndOverlaps) {
  std::vector<Argument> restored = *restoreSnapshot(bytes, memory);
  ASSERT_EQ(restored.size(), 3U);
  EXPECT_EQ(std::get<ScalarArgument>(restored[1]).bits, 7U);
  auto *backwards = static_cast<int32_t *>(getArrays(restored[0])[0].data);
  std::span<const ArrayArgument> items = getArrays(restored[2]);
  EXPECT_EQ(backwards[0], 9);
  EXPECT_EQ(backwards[-9], 0);
  EXPECT_EQ(items[0].data, backwards - 3);
  EXPECT_EQ(static_cast<int32_t *>(items[1].data)[4], 45);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(items[1].data) % 256,
            reinterpret_cast<uintptr_t>(&numbers[41]) % 256);
  EXPECT_TRUE(items[2].empty());
}

TEST_F(Snapshot, IsRefusedIfCutAnywhere) {
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(restoreSnapshot(bytes.substr(0, size), memory)) << size;
}
