#include "tilec/Target/Codegen.h"

#include "mlir/Parser/Parser.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>

#include <thread>

using namespace tilec;

namespace {
/// Translates any kernel to the LLVM IR that it was given.
struct TextBackend final : Backend {
  TextBackend(MachineDescription machine, std::string ir)
      : machine(std::move(machine)), ir(std::move(ir)) {}

  MachineDescription getMachine() const override { return machine; }
  void addPasses(mlir::OpPassManager &) const override {}
  std::string getLLVMPipeline() const override { return "function(early-cse)"; }

  mlir::FailureOr<KernelResources>
  translate(tile::KernelOp kernel, llvm::StringRef,
            llvm::Module &module) const override {
    llvm::SMDiagnostic error;
    if (llvm::parseAssemblyInto({ir, "ir"}, &module, nullptr, error))
      return kernel.emitError(error.getMessage());
    return KernelResources{64, 1024};
  }

  MachineDescription machine;
  std::string ir;
};
} // namespace

static const MachineDescription x86 = {"x86_64-unknown-linux-gnu", "x86-64"};
static const MachineDescription nvidia = {"nvptx64-nvidia-cuda", "sm_80"};
static const MachineDescription amd = {"amdgcn-amd-amdhsa", "gfx942"};

static Result<Artifact> build(const MachineDescription &machine,
                              const std::string &ir) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<tile::TileDialect>();
  auto module = mlir::parseSourceString("\n tile.kernel @k() { tile.return }",
                                        &context, "k.mlir");
  TextBackend backend(machine, ir);
  StageDump dump("", "");
  return generateCode(mlir::cast<tile::KernelOp>(*module), backend,
                      getBinaryFormat(backend), dump);
}

static bool contains(llvm::StringRef text, llvm::StringRef part) {
  return text.contains(part);
}

TEST(Codegen, EntryNamesAreSafeEverywhere) {
  EXPECT_EQ(getEntryName("rms_norm2"), "tilec_rms_norm2");
  EXPECT_EQ(getEntryName("größe"), "tilec_gr____e");
  EXPECT_EQ(getEntryName(std::string(4000, 'k')).size(), 106U);
}

TEST(Codegen, LinksImagesLargerThanAPipeFromManyThreads) {
  std::string ir =
      "@table = constant [1000000 x i8] c\"" + std::string(1000000, 'x') + "\"";
  Result<Artifact> expected = build(x86, ir);
  ASSERT_TRUE(expected) << expected.error().str();
  EXPECT_EQ(expected->format, ImageFormat::SharedObject);
  EXPECT_GT(expected->image.size(), 1000000U);
  auto work = [&] {
    for (int i = 0; i < 3; ++i)
      EXPECT_TRUE(*build(x86, ir) == *expected);
  };
  std::jthread first(work), second(work), third(work);
}

TEST(Codegen, AnUndefinedSymbolIsAnErrorAndLeavesTheLinkerUsable) {
  Result<Artifact> result =
      build(x86, "declare void @absent()\n"
                 "define void @k() { call void @absent()\n ret void }");
  ASSERT_FALSE(result);
  EXPECT_TRUE(contains(result.error().details, "undefined symbol: absent"));
  EXPECT_TRUE(build(x86, "define void @k() { ret void }"));
}

TEST(Codegen, ReadsRegistersFromAnHsaco) {
  Result<Artifact> result =
      build(amd, "define amdgpu_kernel void @k() {\n"
                 "  call void asm sideeffect \"s_nop 0\", \"~{v39}\"()\n"
                 "  ret void }");
  ASSERT_TRUE(result) << result.error().str();
  EXPECT_EQ(result->format, ImageFormat::HSACO);
  EXPECT_EQ(result->registers, 40U);
  EXPECT_EQ(result->spillBytes, 0U);
}

TEST(Codegen, ABackendsDiagnosticKeepsItsPlace) {
  Error error = build(x86, "nonsense").error();
  EXPECT_EQ(error.kind, ErrorKind::Unsupported);
  EXPECT_EQ(error.str(), "k.mlir:2:2: error: expected top-level entity");
}

TEST(Codegen, WhatWouldStopLLVMIsAnError) {
  auto expectError = [](const MachineDescription &machine,
                        const std::string &body, const std::string &cause) {
    Result<Artifact> result =
        build(machine, "define void @k(ptr %p) {\n" + body + "\nret void }");
    ASSERT_FALSE(result);
    EXPECT_EQ(result.error().kind, ErrorKind::Internal);
    EXPECT_TRUE(contains(result.error().message, cause))
        << result.error().str();
  };
  expectError(x86, "%a = add i32 %a, 1", "Only PHI nodes");
  expectError(x86, "call void asm sideeffect \"bogus\", \"\"()", "bogus");
  expectError(nvidia, "call void @llvm.nvvm.wgmma.fence.sync.aligned()",
              "Cannot select");
  EXPECT_TRUE(build(nvidia, "define ptx_kernel void @k() { ret void }"));
}
