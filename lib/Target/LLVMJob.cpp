#include "LLVMJob.h"
#include "LLVMPasses.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Interrupt.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <csetjmp>
#include <set>

using namespace tilec;

namespace {
/// Where `report_fatal_error` goes on this thread in place of `abort`.
struct Recovery {
  std::jmp_buf point;
  std::string &reason;
};
} // namespace
static thread_local Recovery *recovery = nullptr;

namespace {
struct PassFilter final : llvm::OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef name, llvm::StringRef) const override {
    // LLVM has no way to stop, so it is left as after a fatal error.
    if (recovery && isInterrupted())
      std::longjmp(recovery->point, 1);
    return !llvm::is_contained(skipped, name);
  }

  llvm::SmallVector<llvm::StringRef> skipped;
};

/// A pass over loops that is skipped would still have its analyses computed.
struct PassList final : llvm::legacy::PassManager {
  explicit PassList(const PassFilter &filter) : filter(filter) {}

  void add(llvm::Pass *pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    if (pass->getPassKind() != llvm::PT_Loop ||
        !llvm::is_contained(filter.skipped, pass->getPassName()))
      PassManager::add(owned.release());
  }

  const PassFilter &filter;
};
} // namespace

struct LLVMJob::State {
  PassFilter filter;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
  /// The first error that LLVM reported.
  std::string error;
};

std::mutex &tilec::getLLVMRegistryMutex() {
  static std::mutex mutex;
  return mutex;
}

static void handleFatalError(void *, const char *reason, bool) {
  if (!recovery) {
    llvm::errs() << "tilec: fatal error in LLVM: " << reason << "\n";
    return;
  }
  recovery->reason = reason;
  std::longjmp(recovery->point, 1);
}

static void handleDiagnostic(const llvm::DiagnosticInfo *info, void *first) {
  auto &error = *static_cast<std::string *>(first);
  if (info->getSeverity() != llvm::DS_Error || !error.empty())
    return;
  llvm::raw_string_ostream stream(error);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

/// Two passes take quadratic time until a function is large enough for them to
/// notice, which by default is after many seconds. This LLVM is tilec's own, so
/// its options are nobody else's.
static void limitQuadraticPasses() {
  constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> limits[] = {
      {"cgpp-huge-func", "200"}, {"dag-maps-huge-region", "256"}};
  for (auto [name, value] : limits)
    if (llvm::cl::Option *option =
            llvm::cl::getRegisteredOptions().lookup(name))
      option->addOccurrence(0, name, value);
}

/// Registers the one target, since each costs time.
static void initializeTarget(const llvm::Triple &triple) {
#define TILEC_INITIALIZE(Name)                                                 \
  (LLVMInitialize##Name##TargetInfo(), LLVMInitialize##Name##Target(),         \
   LLVMInitialize##Name##TargetMC(), LLVMInitialize##Name##AsmPrinter())

  static auto &initialized = *new std::set<llvm::Triple::ArchType>;
  if (initialized.empty()) {
    llvm::install_fatal_error_handler(handleFatalError);
    limitQuadraticPasses();
  }
  if (!initialized.insert(triple.getArch()).second)
    return;
  // Inline assembly that goes into an object file needs a parser.
  if (triple.isNVPTX())
    TILEC_INITIALIZE(NVPTX);
  else if (triple.isAMDGCN())
    TILEC_INITIALIZE(AMDGPU), LLVMInitializeAMDGPUAsmParser();
  else if (triple.isAArch64())
    TILEC_INITIALIZE(AArch64), LLVMInitializeAArch64AsmParser();
  else if (triple.isX86())
    TILEC_INITIALIZE(X86), LLVMInitializeX86AsmParser();
#undef TILEC_INITIALIZE
}

static Error makeInternalError(const llvm::Twine &message) {
  return {ErrorKind::Internal, llvm::StringRef(message.str()).rtrim().str()};
}

LLVMJob::LLVMJob() : state(std::make_unique<State>()) {
  state->context.setDiagnosticHandlerCallBack(handleDiagnostic, &state->error);
}

LLVMJob::~LLVMJob() {
  if (isAbandoned)
    (void)state.release();
}

Result<> LLVMJob::start(const MachineDescription &machine,
                        llvm::ArrayRef<llvm::StringLiteral> skippedPasses) {
  state->filter.skipped.assign(skippedPasses.begin(), skippedPasses.end());
  state->context.setOptPassGate(state->filter);
  llvm::Triple triple(machine.triple);
  ForkSafeLock lock(getLLVMRegistryMutex());
  initializeTarget(triple);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return makeInternalError(error);
  state->machine.reset(
      target->createTargetMachine(triple, machine.cpu, machine.features,
                                  llvm::TargetOptions(), llvm::Reloc::PIC_));

  state->module = std::make_unique<llvm::Module>("tilec", state->context);
  state->module->setTargetTriple(triple);
  state->module->setDataLayout(state->machine->createDataLayout());
  return {};
}

llvm::Module &LLVMJob::getModule() { return *state->module; }

void LLVMJob::setMachine(const MachineDescription &machine) {
  llvm::TargetMachine &old = *state->machine;
  if (machine.features == old.getTargetFeatureString() &&
      machine.cpu == old.getTargetCPU())
    return;
  ForkSafeLock lock(getLLVMRegistryMutex());
  state->machine.reset(old.getTarget().createTargetMachine(
      old.getTargetTriple(), machine.cpu, machine.features,
      llvm::TargetOptions(), llvm::Reloc::PIC_));
}

/// Backends refuse what they know LLVM cannot do. This is for what they do not
/// know: leaking one compile's memory is better than ending a user's program.
Result<> LLVMJob::runChecked(llvm::function_ref<void()> work) {
  Recovery here{.reason = state->error};
  recovery = &here;
  if (setjmp(here.point) == 0)
    work();
  else
    isAbandoned = true;
  recovery = nullptr;
  if (isInterrupted())
    return makeInterruptedError();
  if (isAbandoned || !state->error.empty())
    return makeInternalError("LLVM failed: " + state->error);
  return {};
}

void LLVMJob::splitLongBlocks() {
  constexpr size_t longest = 16384, piece = 2048;
  llvm::SmallVector<llvm::Instruction *> starts;
  for (llvm::Function &function : *state->module)
    for (llvm::BasicBlock &block : function)
      if (block.size() > longest)
        for (auto [i, instruction] : llvm::enumerate(block))
          if (i % piece == piece - 1 &&
              !llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction))
            starts.push_back(&instruction);
  // From the end, so that each instruction moves once.
  for (llvm::Instruction *start : llvm::reverse(starts))
    start->getParent()->splitBasicBlock(start);
  // The first would join the pieces, and the second is slow across them too.
  if (!starts.empty())
    state->filter.skipped.append({"codegenprepare", "si-peephole-sdwa"});
}

Result<> LLVMJob::optimize(llvm::StringRef pipeline) {
  return runChecked([&] {
    llvm::raw_string_ostream errors(state->error);
    if (!llvm::verifyModule(*state->module, &errors) && !pipeline.empty())
      if (auto error = runLLVMPasses(pipeline, *state->module, *state->machine))
        errors << toString(std::move(error));
  });
}

std::string LLVMJob::print() const {
  std::string text;
  llvm::raw_string_ostream(text) << *state->module;
  return text;
}

Result<std::string> LLVMJob::emit(llvm::Module &module,
                                  llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  Result<> status = runChecked([&] {
    llvm::raw_svector_ostream stream(bytes);
    PassList passes(state->filter);
    if (state->machine->addPassesToEmitFile(passes, stream, nullptr, type))
      state->error = "the target cannot write this kind of file";
    else
      passes.run(module);
  });
  if (!status)
    return status.error();
  return std::string(bytes);
}

Result<std::string> LLVMJob::emit(llvm::CodeGenFileType type) {
  return emit(*state->module, type);
}

Result<std::string> LLVMJob::emitCopyAsAssembly() {
  // The context owns the copy, and destroys it unless the job is abandoned.
  return emit(*llvm::CloneModule(*state->module).release(),
              llvm::CodeGenFileType::AssemblyFile);
}
