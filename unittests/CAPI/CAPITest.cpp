// Runs a bundle of format 1, through the header that was written with it. Every
// later version of the library must pass with those two files as they are.

#include "../Runtime/Inputs/FakeCUDA.h"
#include "Inputs/format1.inc"

#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

using testing::IsSubstring;

// Programs that are already built depend on all of these.
static_assert(sizeof(tilec_array) == 32 && offsetof(tilec_array, rank) == 8 &&
              offsetof(tilec_array, shape) == 16);
static_assert(sizeof(tilec_argument) == 24 &&
              offsetof(tilec_argument, dtype) == 4 &&
              offsetof(tilec_argument, count) == 8);
static_assert(sizeof(tilec_grid) == 32 && offsetof(tilec_grid, blocks) == 8);

#define EXPECT_OK(call) EXPECT_EQ(call, TILEC_OK) << tilec_last_error()
#define EXPECT_FAILS(call, status, words)                                      \
  EXPECT_EQ(call, status);                                                     \
  EXPECT_PRED_FORMAT2(IsSubstring, words, tilec_last_error())

static constexpr tilec_grid one = {1, {1}};

static tilec_device *getDevice(const char *name) {
  tilec_device *device = nullptr;
  EXPECT_OK(tilec_get_device(name, &device));
  return device;
}

static std::string readFixture() {
  return (std::stringstream() << std::ifstream(FIXTURE).rdbuf()).str();
}

namespace {
class CAPI : public testing::Test {
protected:
  void SetUp() override { ASSERT_EQ(tilec_open(FIXTURE, &bundle), TILEC_OK); }
  void TearDown() override { tilec_close(bundle); }

  tilec_status launchMark(std::initializer_list<tilec_argument> arguments) {
    return tilec_launch(bundle, cpu, nullptr, one, "mark", arguments.begin(),
                        arguments.size());
  }

  tilec_bundle *bundle = nullptr;
  tilec_device *cpu = getDevice("cpu");
  alignas(16) std::array<int32_t, 16> marks{};
  tilec_int32_1d marksView{marks.data(), {16}};
};

class Format1 : public CAPI, public testing::WithParamInterface<const char *> {
protected:
  tilec_device *device = getDevice(GetParam());
};
} // namespace

// The bundle has no code for sm_120, which takes that for sm_80.
INSTANTIATE_TEST_SUITE_P(, Format1,
                         testing::Values("cpu", "simulator:sm_80",
                                         "simulator:sm_90", "simulator:sm_120",
                                         "simulator:gfx942"));

TEST_P(Format1, RunsTheWinnerForEachLength) {
  for (auto [length, winner] : {std::pair{20, 16}, {700, 128}, {5000, 128}}) {
    std::vector<int32_t> out(length / 4 * 4);
    tilec_int32_1d view{out.data(), {std::ssize(out)}};
    int64_t block = 0;
    EXPECT_OK(format1_mark_choose(bundle, device, view, &block));
    ASSERT_EQ(block, winner);
    EXPECT_OK(format1_mark(bundle, device, nullptr,
                           {1, {(length + block - 1) / block}}, view, block));
    EXPECT_EQ(out, std::vector<int32_t>(out.size(), winner));
  }
}

TEST_P(Format1, PassesEveryKindOfArgument) {
  std::array<float, 8> out{}, first = {0, 1, 2, 3, 4, 5, 6, 7};
  const int64_t length = 8, backwards = -1;
  std::array<float, 8> second = {0, 0, 0, 0, 0, 0, 20, 40};
  std::array items = {tilec_array{first.data(), 1, &length},
                      tilec_array{&second.back(), 1, &length, &backwards}};
  EXPECT_OK(format1_mix(bundle, device, nullptr, one, {out.data(), {8}}, 100,
                        items.data(), items.size(), 0.5, "\"it's\"",
                        "dtype(float32)", true));
  EXPECT_EQ(out,
            (std::array<float, 8>{70, 60.5, 51, 51.5, 52, 52.5, 53, 53.5}));
}

TEST_P(Format1, MultipliesMatrices) {
  constexpr uint16_t halfOne = 0x3c00, halfTwo = 0x4000;
  std::vector<uint16_t> a(64 * 96, halfOne), b(96 * 64, halfOne);
  a[5 * 96 + 70] = halfTwo;
  std::vector<float> out(64 * 64), expected(64 * 64, 96);
  std::fill_n(&expected[5 * 64], 64, 97);
  EXPECT_OK(format1_product(bundle, device, nullptr, one, {a.data(), {64, 96}},
                            {b.data(), {96, 64}}, {out.data(), {64, 64}}));
  EXPECT_EQ(out, expected);
}

TEST_P(Format1, PrintsAndFails) {
  testing::internal::CaptureStdout();
  tilec_status passing = format1_complain(bundle, device, nullptr, one, 7);
  tilec_status failing = format1_complain(bundle, device, nullptr, one, 12);
  std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_EQ(passing, TILEC_OK);
  EXPECT_EQ(failing, TILEC_ERROR_DEVICE);
  EXPECT_TRUE(printed.starts_with("got 7\ngot 12\n")) << printed;
  EXPECT_PRED_FORMAT2(IsSubstring, "too large", printed + tilec_last_error());
}

TEST_F(CAPI, OpensMemoryAtAnyAddress) {
  std::string shifted = "x" + readFixture();
  tilec_close(bundle);
  EXPECT_OK(tilec_open_memory(&shifted[1], shifted.size() - 1, &bundle));
  EXPECT_OK(tilec_verify(bundle));
  EXPECT_OK(format1_mark(bundle, cpu, nullptr, one, marksView, 16));
  EXPECT_EQ(marks.back(), 16);
}

TEST_F(CAPI, RefusesACutChangedOrNewerBundle) {
  std::string bytes = readFixture();
  tilec_close(bundle);
  EXPECT_FAILS(tilec_open("absent.tilepack", &bundle), TILEC_ERROR_BUNDLE,
               "cannot read the bundle 'absent.tilepack': No such file");
  EXPECT_EQ(bundle, nullptr);
  EXPECT_FAILS(tilec_open_memory(bytes.data(), 1000, &bundle),
               TILEC_ERROR_BUNDLE, "is cut short: it has 1000 bytes, not ");
  bytes[8] = 99;
  EXPECT_FAILS(tilec_open_memory(bytes.data(), bytes.size(), &bundle),
               TILEC_ERROR_BUNDLE, "has format 99, and needs a newer tilec");
  bytes[8] = 1;

  for (size_t at = 0; (at = bytes.find("\177ELF", at)) != bytes.npos;)
    bytes[at] = 0;
  EXPECT_OK(tilec_open_memory(bytes.data(), bytes.size(), &bundle));
  EXPECT_FAILS(format1_mark(bundle, cpu, nullptr, one, marksView, 16),
               TILEC_ERROR_BUNDLE, "do not match their checksum");
  EXPECT_FAILS(tilec_verify(bundle), TILEC_ERROR_BUNDLE, "is damaged");
}

TEST_F(CAPI, NamesAMissingTargetKernelOrDevice) {
  EXPECT_FAILS(
      format1_complain(bundle, getDevice("simulator:gfx90a"), nullptr, one, 1),
      TILEC_ERROR_TARGET,
      "has kernel 'complain' for aarch64, gfx942, sm_80, sm_90, x86-64-v3, but "
      "the device runs gfx90a");
  EXPECT_FAILS(tilec_launch(bundle, cpu, nullptr, one, "k", nullptr, 0),
               TILEC_ERROR_ARGUMENT,
               "no kernel called 'k'; it has complain, mark, mix, product");
  for (const char *name : {"", "gpu", "cuda", "cuda:", "cuda:-1", "hip:0x"}) {
    EXPECT_FAILS(tilec_get_device(name, &cpu), TILEC_ERROR_ARGUMENT,
                 "is not the name of a device");
    EXPECT_EQ(cpu, nullptr);
  }
  EXPECT_FAILS(tilec_get_device("simulator:z80", &cpu), TILEC_ERROR_ARGUMENT,
               "gfx942");
  EXPECT_FAILS(tilec_get_device("cuda:9", &cpu), TILEC_ERROR_DEVICE,
               "cuDeviceGet");
}

TEST_F(CAPI, QueuesOnTheCallersStreamAndUnloadsAtClose) {
  FakeCUDA &driver = FakeCUDA::get();
  int stream = 0;
  for (int i = 0; i < 2; ++i)
    EXPECT_OK(format1_mark(bundle, getDevice("cuda:1"), &stream, {2, {3, 4}},
                           marksView, 16));
  const FakeCUDA::Launch &launch = driver.launches.at(1);
  EXPECT_EQ(launch.context->device, 1);
  EXPECT_EQ(launch.stream, &stream);
  EXPECT_EQ(launch.grid, (std::array<unsigned, 3>{3, 4, 1}));
  EXPECT_EQ(launch.data, marks.data());
  EXPECT_EQ(driver.images.size(), 1U);
  tilec_close(std::exchange(bundle, nullptr));
  EXPECT_EQ(driver.unloads, 1);
}

TEST_F(CAPI, RefusesArgumentsThatNoVariantTakes) {
  int64_t length = 16, block = 16, two = 2;
  tilec_array array{marks.data(), 1, &length};
  tilec_argument out{TILEC_ARRAY, TILEC_INT32, 0, &array};
  tilec_argument constant{TILEC_CONSTANT, TILEC_INT64, 0, &block};
  auto expectRefusal = [&](std::initializer_list<tilec_argument> arguments,
                           const char *words) {
    EXPECT_FAILS(launchMark(arguments), TILEC_ERROR_ARGUMENT, words);
  };
  auto expectArrayRefusal = [&](tilec_array wrong, const char *words) {
    expectRefusal({{TILEC_ARRAY, TILEC_INT32, 0, &wrong}, constant}, words);
  };
  expectRefusal({out}, "takes 2 arguments, not 1");
  expectRefusal({{TILEC_ARRAY, TILEC_FLOAT32, 0, &array}, constant},
                "its dtype is float32");
  expectRefusal({out, {TILEC_CONSTANT, TILEC_INT64, 0, &two}},
                "compiled for BLOCK=128 as argument 2, but it is 2");
  expectRefusal({out, {TILEC_SCALAR, TILEC_INT64, 0, &block}}, "it is int64");
  expectRefusal({out, {TILEC_OPEN, TILEC_INT64, 0, &block}}, "tilec_choose");
  expectArrayRefusal({marks.data(), 1, &length, &two}, "its stride on axis 0");
  expectArrayRefusal({&marks[1], 1, &length}, "not a multiple of 16 bytes");

  expectRefusal({{}, constant}, "argument 1 of kernel 'mark': 0 is not a kind");
  expectRefusal({{TILEC_ARRAY, 99, 0, &array}}, "99 is not a dtype");
  expectRefusal({{TILEC_ARRAY, TILEC_INT32}}, "its value is NULL");
  expectRefusal({{TILEC_LIST, TILEC_INT32, 0, &array}}, "one array or more");
  expectRefusal({{TILEC_TUPLE, 0, 2}, {TILEC_TUPLE, 0, 1}, out},
                "argument 2 of kernel 'mark': the tuple has more items");
  expectRefusal({{TILEC_CONSTANT, TILEC_INT32, 0, &two}}, "a constant's dtype");
  const char *text = "relu";
  expectRefusal({{TILEC_CONSTANT, TILEC_TEXT, 0, &text}}, "is not a constant");
  expectArrayRefusal({marks.data(), 17, &length}, "its rank is 17");
  expectArrayRefusal({marks.data(), 1}, "its shape is NULL");
  expectArrayRefusal({nullptr, 1, &length}, "it has no memory");
  EXPECT_EQ(marks, decltype(marks){});
  EXPECT_OK(launchMark({out, {TILEC_CONSTANT, TILEC_UINT64, 0, &block}}));
}

TEST_F(CAPI, RefusesAWrongGridAndNullHandles) {
  EXPECT_FAILS(format1_mark(bundle, cpu, nullptr, {4}, marksView, 16),
               TILEC_ERROR_ARGUMENT, "the grid's rank is 4");
  EXPECT_FAILS(format1_mark(bundle, cpu, nullptr, {2, {1, -1}}, marksView, 16),
               TILEC_ERROR_ARGUMENT, "-1 blocks on axis 1");
  EXPECT_FAILS(format1_mark(nullptr, cpu, nullptr, one, marksView, 16),
               TILEC_ERROR_ARGUMENT, "the bundle is NULL");
  EXPECT_FAILS(format1_mark(bundle, nullptr, nullptr, one, marksView, 16),
               TILEC_ERROR_ARGUMENT, "the device is NULL");
  EXPECT_FAILS(tilec_open(FIXTURE, nullptr), TILEC_ERROR_ARGUMENT, "is NULL");
}

TEST_F(CAPI, ChoosesIntoAVariableOfAnyFittingType) {
  int64_t length = 16;
  tilec_array array{marks.data(), 1, &length};
  auto choose = [&](tilec_dtype dtype, void *variable) {
    std::array arguments = {tilec_argument{TILEC_ARRAY, TILEC_INT32, 0, &array},
                            tilec_argument{TILEC_OPEN, dtype, 0, variable}};
    return tilec_choose(bundle, cpu, "mark", arguments.data(), 2);
  };
  const char *text = nullptr;
  uint64_t number = 0;
  EXPECT_OK(choose(TILEC_TEXT, static_cast<void *>(&text)));
  EXPECT_OK(choose(TILEC_UINT64, &number));
  EXPECT_STREQ(text, "16");
  EXPECT_EQ(number, 16U);
  EXPECT_FAILS(choose(TILEC_BOOL, &number), TILEC_ERROR_ARGUMENT,
               "its dtype cannot hold 16");
}

TEST_F(CAPI, GivesAHintOnlyIfTheWinnerHasIt) {
  int64_t length = 0, block = 0, value = -1;
  tilec_array array{marks.data(), 1, &length};
  std::array arguments = {
      tilec_argument{TILEC_ARRAY, TILEC_INT32, 0, &array},
      tilec_argument{TILEC_CONSTANT, TILEC_INT64, 0, &block}};
  auto get = [&](tilec_hint hint, int64_t *place) {
    return tilec_get_hint(bundle, cpu, hint, place, "mark", arguments.data(),
                          2);
  };
  length = block = 16;
  EXPECT_OK(get(TILEC_OCCUPANCY, &value));
  block = 128;
  EXPECT_OK(get(TILEC_NUM_CTAS, &value));
  EXPECT_EQ(value, -1);
  EXPECT_OK(get(TILEC_OCCUPANCY, &value));
  EXPECT_EQ(value, 2);
  EXPECT_FAILS(get(0, &value), TILEC_ERROR_ARGUMENT, "0 is not a hint");
  EXPECT_FAILS(get(5, &value), TILEC_ERROR_ARGUMENT, "5 is not a hint");
  EXPECT_FAILS(get(TILEC_OCCUPANCY, nullptr), TILEC_ERROR_ARGUMENT, "is NULL");
}

TEST_F(CAPI, KeepsEachThreadsLaunchesAndErrorsApart) {
  std::vector<std::jthread> threads;
  for (int64_t wrong = 1; wrong <= 4; ++wrong)
    threads.emplace_back([&, wrong] {
      for (int i = 0; i < 200; ++i) {
        std::vector<int32_t> out(64);
        tilec_int32_1d view{out.data(), {64}};
        EXPECT_OK(format1_mark(bundle, cpu, nullptr, {1, {4}}, view, 16));
        EXPECT_EQ(out, std::vector<int32_t>(64, 16));
        EXPECT_FAILS(format1_mark(bundle, cpu, nullptr, one, view, wrong),
                     TILEC_ERROR_ARGUMENT, "it is " + std::to_string(wrong));
      }
    });
}
