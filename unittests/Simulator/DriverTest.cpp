// The simulated drivers refuse what the real ones do, so that a mistake in a
// loader shows without a GPU.

#include "tilec/Runtime/CUDADriverAPI.h"
#include "tilec/Runtime/HIPDriverAPI.h"
#include "tilec/Runtime/SimulatorABI.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

static bool lastErrorHas(const std::string &part) {
  return std::string(tilecSimLastError()).find(part) != std::string::npos;
}

static void allow(int32_t &word) {
  TilecSimArray array{&word, sizeof(word), 0, 1};
  tilecSimSetArrays(&array, 1);
}

namespace tilec::cuda {

#define TILEC_DECLARE(name, parameters) extern "C" Status name parameters;
// NOLINTNEXTLINE(readability-identifier-naming): the vendor's names.
TILEC_CUDA_FUNCTIONS(TILEC_DECLARE)
#undef TILEC_DECLARE

namespace {

std::string storeOne(const std::string &target) {
  return ".version 8.0\n.target " + target + R"(
.entry k(.param .u64 p) .reqntid 32 {
  .reg .b64 a;
  ld.param.u64 a, [p];
  st.global.b32 [a], 1;
})";
}

class SimulatedCUDA : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_EQ(cuInit(0), Status::Success);
    push("sm_80");
    ASSERT_EQ(load(storeOne("sm_80").c_str(), module), Status::Success);
    ASSERT_EQ(cuModuleGetFunction(&function, module, "k"), Status::Success);
    allow(word);
  }

  void TearDown() override {
    popAll();
    push("sm_80");
    EXPECT_EQ(cuModuleUnload(module), Status::Success);
    popAll();
  }

  static void push(const char *target) {
    Context context = nullptr;
    cuDevicePrimaryCtxRetain(&context, tilecSimFindDevice(target));
    cuCtxPushCurrent_v2(context);
  }

  static void popAll() {
    while (cuCtxPopCurrent_v2(nullptr) == Status::Success)
      continue;
  }

  static Status load(const char *image, Module &into) {
    return cuModuleLoadDataEx(&into, image, 0, nullptr, nullptr);
  }

  static Status tryLoad(const char *image) {
    Module loaded = nullptr;
    Status status = load(image, loaded);
    return status == Status::Success ? cuModuleUnload(loaded) : status;
  }

  Status launch(unsigned threads = 32, unsigned sharedBytes = 0) {
    int32_t *address = &word;
    void *arguments[] = {&address};
    return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, sharedBytes,
                          nullptr, arguments, nullptr);
  }

  Module module = nullptr;
  Function function = nullptr;
  int32_t word = 0;
};

TEST_F(SimulatedCUDA, FaultLeavesTheContextUsable) {
  tilecSimSetArrays(nullptr, 0);
  EXPECT_EQ(launch(), Status::LaunchFailed);
  EXPECT_TRUE(lastErrorHas("out-of-bounds"));
  allow(word);
  EXPECT_EQ(launch(), Status::Success);
  EXPECT_EQ(word, 1);
}

TEST_F(SimulatedCUDA, NeedsTheFunctionsOwnContext) {
  push("sm_90");
  EXPECT_EQ(launch(), Status::InvalidHandle);
  popAll();
  EXPECT_EQ(launch(), Status::InvalidContext);
  EXPECT_EQ(tryLoad(storeOne("sm_80").c_str()), Status::InvalidContext);
}

TEST_F(SimulatedCUDA, KernelsReachOnlyMappedHostMemory) {
  static std::array<int32_t, 2> words;
  int32_t *address = words.data();
  void *arguments[] = {&address};
  auto store = [&] {
    return cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments,
                          nullptr);
  };
  DevicePointer pointer = 0;
  EXPECT_EQ(cuMemHostGetDevicePointer_v2(&pointer, address, 0),
            Status::InvalidValue);
  ASSERT_EQ(cuMemHostRegister_v2(address, 4, 0), Status::Success);
  EXPECT_EQ(cuMemHostGetDevicePointer_v2(&pointer, address, 0),
            Status::InvalidValue);
  EXPECT_EQ(store(), Status::LaunchFailed);
  EXPECT_EQ(cuMemHostRegister_v2(address, 8, registerDeviceMap),
            Status::AlreadyRegistered);

  ASSERT_EQ(cuMemHostRegister_v2(++address, 4, registerDeviceMap),
            Status::Success);
  EXPECT_EQ(cuMemHostGetDevicePointer_v2(&pointer, address, 0),
            Status::Success);
  EXPECT_EQ(store(), Status::Success);
  EXPECT_EQ(words, (std::array{0, 1}));
}

TEST_F(SimulatedCUDA, TheHostSetsAVariableOfAModule) {
  Module reader = nullptr;
  ASSERT_EQ(load(R"(.version 8.0
.target sm_80
.visible .global .u32 v;
.entry k(.param .u64 p) {
  .reg .b64 a;
  .reg .b32 r;
  ld.param.u64 a, [p];
  ld.global.b32 r, [v];
  st.global.b32 [a], r;
})",
                 reader),
            Status::Success);
  ASSERT_EQ(cuModuleGetFunction(&function, reader, "k"), Status::Success);
  DevicePointer pointer = 0;
  size_t size = 0;
  EXPECT_EQ(cuModuleGetGlobal_v2(&pointer, &size, reader, "w"),
            Status::NotFound);
  ASSERT_EQ(cuModuleGetGlobal_v2(&pointer, &size, reader, "v"),
            Status::Success);
  int32_t value = 7;
  ASSERT_EQ(size, sizeof(value));
  cuMemcpyHtoDAsync_v2(pointer, &value, size, nullptr);
  EXPECT_EQ(launch(1), Status::Success);
  EXPECT_EQ(word, 7);
  cuModuleUnload(reader);
}

TEST_F(SimulatedCUDA, LargeSharedMemoryNeedsTheAttribute) {
  auto allowShared = [&](int bytes) {
    return cuFuncSetAttribute(function,
                              FunctionAttribute::MaxDynamicSharedBytes, bytes);
  };
  EXPECT_EQ(launch(32, 48 * 1024), Status::Success);
  EXPECT_EQ(launch(32, 48 * 1024 + 1), Status::InvalidValue);
  EXPECT_EQ(allowShared(163 * 1024 + 1), Status::InvalidValue);
  EXPECT_EQ(allowShared(163 * 1024), Status::Success);
  EXPECT_EQ(launch(32, 163 * 1024), Status::Success);
}

TEST_F(SimulatedCUDA, RefusesAnotherBlockSizeOrEntry) {
  EXPECT_EQ(launch(64), Status::InvalidValue);
  EXPECT_EQ(cuModuleGetFunction(&function, module, "other"), Status::NotFound);
}

TEST_F(SimulatedCUDA, CodeMustSuitTheDevice) {
  EXPECT_EQ(tryLoad(storeOne("sm_90").c_str()), Status::InvalidPTX);
  push("sm_100");
  EXPECT_EQ(tryLoad(storeOne("sm_90").c_str()), Status::Success);
  EXPECT_EQ(tryLoad(storeOne("sm_90a").c_str()), Status::InvalidPTX);
}

TEST_F(SimulatedCUDA, CubinNeedsItsPTXAndItsGeneration) {
  std::string cubin = "\177ELF";
  std::string ptx = storeOne("sm_80");
  auto loadWithPTX = [&] {
    tilecSimProvideCode(cubin.data(), cubin.size(), ptx.data(), ptx.size());
    return tryLoad(cubin.c_str());
  };
  EXPECT_EQ(loadWithPTX(), Status::Success);
  EXPECT_EQ(tryLoad(cubin.c_str()), Status::InvalidImage);
  push("sm_90");
  EXPECT_EQ(loadWithPTX(), Status::InvalidImage);
}

} // namespace
} // namespace tilec::cuda

namespace tilec::hip {

#define TILEC_DECLARE(result, name, parameters)                                \
  extern "C" result name parameters;
TILEC_HIP_FUNCTIONS(TILEC_DECLARE)
#undef TILEC_DECLARE

namespace {

const std::string storeGridSize = R"(
define amdgpu_kernel void @k(i8 %unused, ptr addrspace(1) %p) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size = load i32, ptr addrspace(4) %hidden
  store i32 %size, ptr addrspace(1) %p
  ret void
})";

/// An hsaco with nothing but metadata, which has the pointer at `offset`.
std::string makeImage(unsigned offset) {
  llvm::msgpack::Document document;
  document.fromYAML(R"(
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.kernels:
- .name: k
  .kernarg_segment_size: 20
  .max_flat_workgroup_size: 64
  .args:
  - {.value_kind: by_value, .size: 1, .offset: 0}
  - {.value_kind: global_buffer, .size: 8, .offset: )" +
                    std::to_string(offset) + R"(}
  - {.value_kind: hidden_block_count_x, .size: 4, .offset: 16})");
  std::string metadata;
  document.writeToBlob(metadata);

  using namespace llvm::ELF;
  struct {
    Elf64_Ehdr file{
        {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB}, ET_DYN, EM_AMDGPU};
    Elf64_Phdr segment{PT_NOTE};
    Elf64_Nhdr note{7, 0, NT_AMDGPU_METADATA};
    char owner[8] = "AMDGPU";
  } head;
  head.file.e_phoff = sizeof(head.file);
  head.file.e_phentsize = sizeof(head.segment);
  head.file.e_phnum = 1;
  head.note.n_descsz = metadata.size();
  metadata.resize(llvm::alignTo(metadata.size(), 4));
  head.segment.p_offset = sizeof(head.file) + sizeof(head.segment);
  head.segment.p_filesz =
      sizeof(head.note) + sizeof(head.owner) + metadata.size();
  return std::string(reinterpret_cast<const char *>(&head),
                     head.segment.p_offset + sizeof(head.note) +
                         sizeof(head.owner)) +
         metadata;
}

Status load(const char *target, const std::string &image, Module &module) {
  hipSetDevice(tilecSimFindDevice(target));
  tilecSimProvideCode(image.data(), image.size(), storeGridSize.data(),
                      storeGridSize.size());
  return hipModuleLoadData(&module, image.data());
}

TEST(SimulatedHIP, LaunchFollowsTheMetadata) {
  Module module = nullptr;
  Function function = nullptr;
  ASSERT_EQ(load("gfx942", makeImage(8), module), Status::Success)
      << tilecSimLastError();
  EXPECT_EQ(hipModuleGetFunction(&function, module, "other"), Status::NotFound);
  ASSERT_EQ(hipModuleGetFunction(&function, module, "k"), Status::Success);

  int32_t word = 0;
  allow(word);
  int32_t *address = &word;
  char unused = 0;
  void *arguments[] = {&unused, &address};
  auto launch = [&](unsigned threads, unsigned sharedBytes) {
    return hipModuleLaunchKernel(function, 5, 1, 1, threads, 1, 1, sharedBytes,
                                 nullptr, arguments, nullptr);
  };
  EXPECT_EQ(launch(64, 65536), Status::Success);
  EXPECT_EQ(word, 5);
  EXPECT_EQ(launch(128, 0), Status::InvalidValue);
  EXPECT_EQ(launch(64, 65537), Status::InvalidValue);
  hipSetDevice(tilecSimFindDevice("gfx90a"));
  EXPECT_EQ(launch(64, 0), Status::InvalidHandle);
  EXPECT_EQ(hipModuleUnload(module), Status::Success);
}

TEST(SimulatedHIP, RefusesAnImageThatDoesNotFit) {
  Module module = nullptr;
  EXPECT_EQ(load("gfx942", makeImage(4), module), Status::InvalidImage);
  EXPECT_TRUE(lastErrorHas("disagree"));
  EXPECT_EQ(load("gfx950", makeImage(8), module), Status::InvalidImage);
  EXPECT_TRUE(lastErrorHas("does not run on gfx950"));
  std::string image = makeImage(8);
  for (size_t length = 0; length < image.size(); ++length)
    ASSERT_EQ(load("gfx942", image.substr(0, length), module),
              Status::InvalidImage);
}

} // namespace
} // namespace tilec::hip
