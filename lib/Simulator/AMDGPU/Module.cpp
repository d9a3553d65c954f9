// Reads LLVM IR, and finds the kernels in it.

#include "Core/Module.h"

#include "AMDGPU/Translator.h"

#include "llvm/AsmParser/LLParser.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace tilec::sim {

namespace {

/// Kept for as long as a fault may have to print an instruction.
struct Source {
  llvm::LLVMContext context;
  llvm::Module module{"kernel", context};
  std::vector<const llvm::Value *> statements;
};

} // namespace

static Result<> parseInto(llvm::Module &module, llvm::StringRef ir) {
  // For text that names no layout of its own.
  module.setDataLayout("e-p3:32:32-p5:32:32-p8:128:128-i64:64-A5");

  llvm::SourceMgr files;
  unsigned file =
      files.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(ir), {});
  llvm::SMDiagnostic diagnostic;
  // Upgrading debug information would end the process if the IR is invalid.
  if (llvm::LLParser(files.getMemoryBuffer(file)->getBuffer(), files,
                     diagnostic, &module, nullptr, module.getContext())
          .Run(/*UpgradeDebugInfo=*/false))
    return Error{ErrorKind::Simulation,
                 "cannot parse LLVM IR at line " +
                     std::to_string(diagnostic.getLineNo()) + ": " +
                     diagnostic.getMessage().str()};

  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool ignoredDebugInfo = false;
  if (llvm::verifyModule(module, &stream, &ignoredDebugInfo))
    return Error{ErrorKind::Simulation,
                 "invalid LLVM IR: " + llvm::StringRef(problems).trim().str()};
  return {};
}

static void readBlockLimits(const llvm::Function &kernel, Program &program) {
  llvm::StringRef range =
      kernel.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  if (unsigned most = 0; !range.split(',').second.trim().getAsInteger(10, most))
    program.maxThreads = std::min<uint64_t>(program.maxThreads, most);

  const llvm::MDNode *required = kernel.getMetadata("reqd_work_group_size");
  if (!required || required->getNumOperands() != 3)
    return;
  program.requiredBlock = {1, 1, 1};
  for (auto [size, operand] :
       llvm::zip(*program.requiredBlock, required->operands()))
    if (auto *value =
            llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand))
      size = value->getLimitedValue();
}

static std::string describe(const llvm::Value &value) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (llvm::isa<llvm::Instruction>(value))
    value.print(stream);
  else
    value.printAsOperand(stream);
  return llvm::StringRef(text).trim().str();
}

static SourceLine getSourceLine(const llvm::Value &value) {
  const auto *instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  const llvm::DILocation *place =
      instruction ? instruction->getDebugLoc().get() : nullptr;
  return place ? SourceLine(place->getFilename(), place->getLine())
               : SourceLine();
}

Result<Module> decodeAMDGPU(llvm::StringRef ir) {
  auto source = std::make_shared<Source>();
  TRY(parseInto(source->module, ir));

  Module module;
  for (const llvm::Function &kernel : source->module) {
    if (kernel.isDeclaration() ||
        kernel.getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL)
      continue;
    module.target = kernel.getFnAttribute("target-cpu").getValueAsString();
    Program &program = module.kernels.emplace_back();
    program.name = kernel.getName();
    program.warpSize = module.target.starts_with("gfx1") ? 32 : 64;
    program.describe = [source](uint32_t statement) {
      return describe(*source->statements[statement]);
    };
    readBlockLimits(kernel, program);
    program.lineOfStatement.resize(source->statements.size());
    TRY(amdgpu::Translator(kernel, program, source->statements)
            .translate(module.variables));
    for (const llvm::Value *statement :
         llvm::drop_begin(source->statements, program.lineOfStatement.size()))
      program.addStatement(getSourceLine(*statement));
  }
  return module;
}

} // namespace tilec::sim
