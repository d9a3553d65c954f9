#include "tilec/Runtime/Device.h"

#include "TestArrays.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

using namespace tilec;
using namespace tilec::runtime;

static Artifact readKernel(const char *path) {
  std::ifstream file(path, std::ios::binary);
  return {.format = ImageFormat::SharedObject,
          .image{std::istreambuf_iterator(file), {}},
          .target = "cpu",
          .entry = "entry",
          .writtenArguments = {true}};
}

static std::unique_ptr<Function> load(const char *path) {
  return std::move(*getCPUDevice().load(readKernel(path)));
}

static std::vector<Argument> pass(std::vector<int32_t> &data) {
  return {ConstantConstraint{},
          makeArray(DType::Int32, reinterpret_cast<uintptr_t>(data.data()),
                    {int64_t(data.size())}, {1})};
}

TEST(CPU, RunsEveryBlockOfTheGrid) {
  std::vector<int32_t> data(2UL * 3 * 5);
  ASSERT_TRUE(load(KERNEL_1)->launch({2, 3, 5}, pass(data)));
  EXPECT_EQ(data, std::vector<int32_t>(data.size(), 3));
}

TEST(CPU, KernelsThatShareADescriptorStayApart) {
  auto countDescriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"),
                         {});
  };
  auto before = countDescriptors();
  std::vector<std::unique_ptr<Function>> functions;
  for (int i = 0; i < 20; ++i) {
    functions.push_back(load(i % 2 ? KERNEL_2 : KERNEL_1));
    std::vector<int32_t> data(1);
    ASSERT_TRUE(functions.back()->launch({1, 1, 1}, pass(data)));
    EXPECT_EQ(data[0], 1 + i % 2);
  }
  EXPECT_EQ(countDescriptors(), before);
}

TEST(CPU, RunsNothingForAnEmptyOrRefusedLaunch) {
  std::unique_ptr<Function> function = load(KERNEL_1);
  std::vector<int32_t> data(1);
  std::vector<Argument> arguments = pass(data);
  EXPECT_TRUE(function->launch({4, 0, 1}, arguments));
  EXPECT_FALSE(function->launch({-1, 1, 1}, arguments));
  EXPECT_FALSE(function->launch({1LL << 31, 1, 1}, arguments));
  EXPECT_FALSE(function->launch({INT32_MAX, INT32_MAX, 4}, arguments));
  std::get<ArrayArgument>(arguments[1]).readOnly = true;
  EXPECT_FALSE(function->launch({1, 1, 1}, arguments));
  EXPECT_EQ(data[0], 0);
}

TEST(CPU, RefusesWhatIsNotAKernel) {
  Artifact artifact = readKernel(KERNEL_1);
  artifact.entry = "missing";
  EXPECT_FALSE(getCPUDevice().load(artifact));
  artifact.image = "text";
  EXPECT_FALSE(getCPUDevice().load(artifact));
}
