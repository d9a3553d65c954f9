#include "TestArrays.h"
#include "TestBundles.h"

#include <gtest/gtest.h>

#include <thread>

using namespace tilec;
using namespace tilec::runtime;

static Argument makeVector(int64_t length, uintptr_t address = 4096,
                           int64_t stride = 1) {
  return makeArray(DType::Float32, address, {length}, {stride});
}

static Argument makeConstant(int64_t value) {
  return ConstantConstraint{value};
}

namespace {
class Selection : public testing::Test {
protected:
  void open(const std::vector<CompiledVariant> &variants) {
    bytes = writeBundle(variants);
    bundle.emplace(std::move(*Bundle::view(bytes)));
  }

  /// The label of the chosen variant, or the error.
  std::string select(std::vector<Argument> arguments,
                     const std::vector<size_t> &open = {},
                     std::string_view kernel = "k") {
    auto chosen = bundle->select(device, kernel, arguments, open);
    return chosen ? chosen->function->getArtifact().image
                  : chosen.error().message;
  }

  IdleDevice device;
  std::string bytes;
  std::optional<LoadedBundle> bundle;
};
} // namespace

TEST_F(Selection, TakesTheMostPromisesThatHold) {
  open({makeVariant("wide", "k(float32[:]{index=int64})"),
        makeVariant("any", "k(float32[:])"),
        makeVariant("dense", "k(float32[::1])"),
        makeVariant("exact", "k(float32[64::1]@16)"),
        makeVariant("aligned", "k(float32[::1]@16)"),
        makeVariant("repeating", "k(float32[:]{overlap})")});
  EXPECT_EQ(select({makeVector(64)}), "exact");
  EXPECT_EQ(select({makeVector(32)}), "aligned");
  EXPECT_EQ(select({makeVector(33)}), "dense");
  EXPECT_EQ(select({makeVector(32, 4100)}), "dense");
  EXPECT_EQ(select({makeVector(32, 4096, 2)}), "any");
  EXPECT_EQ(select({makeVector(32, 4096, 0)}), "repeating");
  EXPECT_EQ(select({makeVector(int64_t(1) << 31)}), "wide");
}

TEST_F(Selection, TakesAliasesOnlyWhereArraysOverlap) {
  open({makeVariant("shared", "k(float32[:]{alias=a}, float32[:]{alias=a})"),
        makeVariant("apart", "k(float32[:], float32[:])")});
  EXPECT_EQ(select({makeVector(8), makeVector(8, 8192)}), "apart");
  EXPECT_EQ(select({makeVector(8), makeVector(8)}), "shared");
}

TEST_F(Selection, PrefersTheDevicesOwnTargetUnlessThatDoesNotFit) {
  std::vector variants = {makeVariant("old", "k(float32[::1]@16)", "old"),
                          makeVariant("new", "k(float32[:])")};
  open(variants);
  EXPECT_EQ(select({makeVector(8)}), "new");
  variants[1].artifact.sharedBytes = 2000;
  open(variants);
  EXPECT_EQ(select({makeVector(8)}), "old");
  EXPECT_EQ(select({makeVector(9)}), "it does not fit");
  EXPECT_EQ(device.loads, 3U);
}

TEST_F(Selection, FillsOpenConstantsFromTheNearestShapes) {
  open({makeVariant("small", "k(float32[:], 16, 0)", "new", {{100}}),
        makeVariant("large", "k(float32[:], 512, 0)", "new", {{1025}, {90000}}),
        makeVariant("other", "k(float32[:], 64, 1)", "new", {{2049}})});
  for (auto [length, block] :
       {std::pair{1, 16}, {256, 16}, {2048, 512}, {4000, 512}}) {
    std::vector arguments{makeVector(length), makeConstant(0), makeConstant(0)};
    ASSERT_TRUE(bundle->select(device, "k", arguments, std::vector<size_t>{1}));
    EXPECT_EQ(std::get<ConstantConstraint>(arguments[1]),
              ConstantConstraint{int64_t(block)});
  }
  EXPECT_EQ(select({makeVector(4000), {}, {}}, {1, 2}), "other");
  EXPECT_EQ(select({makeVector(4000), makeConstant(16), makeConstant(0)}),
            "small");
}

TEST_F(Selection, ReadsNoVariantOfOtherConstantsOrKernels) {
  open({makeVariant("", "k(float32[:], 1)"),
        makeVariant("", "j(float32[:], 2)"),
        makeVariant("wanted", "k(float32[:], 2)")});
  bytes[bytes.find("float32[:], 1")] = '?';
  bytes[bytes.find("float32[:], 2")] = '?';
  EXPECT_EQ(select({makeVector(8), makeConstant(2)}), "wanted");
  EXPECT_TRUE(select({makeVector(8), makeConstant(1)})
                  .starts_with("the bundle is damaged"));
}

TEST_F(Selection, SaysWhatIsMissing) {
  open({makeVariant("", "k(float32[::1], 1)"),
        makeVariant("", "k(float32[::1], 1)", "old"),
        makeVariant("", "k(float32[::1], 2)"),
        makeVariant("", "j()", "gfx942")});
  EXPECT_EQ(select({}, {}, "i"),
            "the bundle has no kernel called 'i'; it has j, k");
  EXPECT_EQ(
      select({}, {}, "j"),
      "the bundle has kernel 'j' for gfx942, but the device runs new, old");
  EXPECT_EQ(select({}), "kernel 'k' takes 2 arguments, not 0");
  EXPECT_EQ(select({makeVector(8, 4096, 2), makeConstant(1)}),
            "kernel 'k' was compiled for float32[::1] as argument 1, but its "
            "stride on axis 0 is 2, not 1");
  EXPECT_EQ(select({makeVector(8), makeConstant(3)}),
            "no variant of kernel 'k' takes these arguments:\n"
            "  kernel 'k' was compiled for 1 as argument 2, but it is 3\n"
            "  kernel 'k' was compiled for 2 as argument 2, but it is 3");
}

TEST_F(Selection, LoadsEachVariantOnceAmongManyThreads) {
  std::vector<CompiledVariant> variants;
  for (int i = 0; i < 100; ++i)
    variants.push_back(
        makeVariant(std::to_string(i), "k(" + std::to_string(i) + ")"));
  open(variants);
  std::vector<std::jthread> threads(8);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int i = 0; i < 100; ++i)
        EXPECT_EQ(select({makeConstant(i)}), std::to_string(i));
    });
  threads.clear();
  EXPECT_EQ(device.loads, 100U);
}
