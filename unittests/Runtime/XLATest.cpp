// The handler for CUDA, between a fake XLA and a fake driver. The one for the
// CPU is tested under JAX.

#include "tilec/Runtime/XLA.h"

#include "Inputs/FakeCUDA.h"

#include <gtest/gtest.h>

using namespace tilec;
using namespace tilec::runtime;
using testing::IsSubstring;

struct xla::Context {
  int ordinal;
};

struct xla::Error {
  std::string message;
};

static xla::API makeAPI() {
  return {.createError =
              [](xla::ErrorRequest *request) {
                return new xla::Error{request->message};
              },
          .getStream = [](xla::StreamRequest *request) -> xla::Error * {
            request->stream = request->context;
            return nullptr;
          },
          .getOrdinal = [](xla::OrdinalRequest *request) -> xla::Error * {
            request->ordinal = request->context->ordinal;
            return nullptr;
          }};
}

namespace {

class XLA : public testing::Test {
protected:
  void SetUp() override { fake = {}; }

  /// Runs `bytes` with one operand and one result. Gives the error, if any.
  std::string run(std::string bytes) {
    xla::API api = makeAPI();
    int64_t extent = 9;
    xla::Buffer operand{
        .data = reinterpret_cast<void *>(4096), .rank = 1, .shape = &extent};
    xla::Buffer result = operand;
    result.data = reinterpret_cast<void *>(resultAddress);
    std::array buffers{&operand, &result};

    xla::Bytes callName{"call", 4}, keyName{"key", 3};
    xla::Bytes value{bytes.data(), bytes.size()};
    std::array names{&callName, &keyName};
    std::array<void *, 2> values{&value, &value};
    std::array kinds{xla::AttributeKind::String, xla::AttributeKind::String};
    xla::CallFrame frame{
        .api = &api,
        .context = &context,
        .operands = {.count = 1, .items = buffers.data()},
        .results = {.count = 1, .items = &buffers[1]},
        .attributes = {{}, 2, kinds.data(), names.data(), values.data()}};
    std::unique_ptr<xla::Error> error(handleXLACallOnCUDA(&frame));
    return error ? error->message : "";
  }

  FakeCUDA &fake = FakeCUDA::get();
  xla::Context context{1};
  uintptr_t resultAddress = 8192;
  XLACall call{
      {.format = ImageFormat::Cubin,
       .image = testing::UnitTest::GetInstance()->current_test_info()->name(),
       .target = "sm_90",
       .signature = *Signature::parse("k(4, int32[::1]{align=16})"),
       .writtenArguments = {true}},
      {2, 3, 4},
      {1}};
};

} // namespace

TEST_F(XLA, LaunchesOnTheDeviceAndTheStreamOfTheCall) {
  ASSERT_EQ(run(call.serialize()), "");
  const FakeCUDA::Launch &launch = fake.launches.at(0);
  EXPECT_EQ(launch.context, &fake.primaryContexts[1]);
  EXPECT_EQ(launch.stream, &context);
  EXPECT_EQ(launch.grid, (std::array<unsigned, 3>{2, 3, 4}));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(launch.data), resultAddress);
  EXPECT_EQ(launch.extent, 9);
  EXPECT_EQ(launch.stride, 1);
}

TEST_F(XLA, LoadsOnceForEachDevice) {
  for (int ordinal : {0, 1, 0, 1}) {
    context.ordinal = ordinal;
    ASSERT_EQ(run(call.serialize()), "");
  }
  EXPECT_EQ(fake.images.size(), 2U);
}

TEST_F(XLA, RefusesWhatTheCodeCannotRunOn) {
  resultAddress += 4;
  EXPECT_PRED_FORMAT2(IsSubstring, "as argument 2", run(call.serialize()));
  call.words = {0};
  EXPECT_PRED_FORMAT2(IsSubstring, "read-only", run(call.serialize()));
  call.words = {2};
  EXPECT_PRED_FORMAT2(IsSubstring, "no buffer", run(call.serialize()));
  call.artifact.target = "sm_100";
  EXPECT_PRED_FORMAT2(IsSubstring, "run on sm_90", run(call.serialize()));
  EXPECT_TRUE(fake.launches.empty());
}

TEST_F(XLA, RefusesEveryCutOfACall) {
  std::string bytes = call.serialize();
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_NE(run(bytes.substr(0, size)), "") << size;
  EXPECT_TRUE(fake.launches.empty());
}

TEST_F(XLA, ClaimsNoNewerVersionThanItsCallers) {
  auto ask = [](const xla::API *api) {
    // Version 0.1's structure ends after `traits`, at 40 bytes.
    std::array<uint64_t, 6> memory{0, 0, 0, 0, 0, 77};
    auto *metadata = new (memory.data()) xla::Metadata{};
    xla::MetadataExtension question{{.kind = xla::ExtensionKind::Metadata},
                                    metadata};
    xla::CallFrame frame{.header = {.extension = &question.base}, .api = api};
    EXPECT_EQ(handleXLACallOnCPU(&frame), nullptr);
    EXPECT_EQ(memory.back(), 77U);
    return metadata->version.minor;
  };
  EXPECT_EQ(ask(nullptr), 1);
  for (int minor : {1, 2, 3, 4}) {
    xla::API api{.version = {.minor = minor}};
    EXPECT_EQ(ask(&api), std::min(minor, 3));
  }
}
