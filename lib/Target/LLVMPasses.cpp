#include "LLVMPasses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

Error tilec::runLLVMPasses(StringRef pipeline, Module &module,
                           TargetMachine &machine) {
  PassBuilder builder(&machine);
  // In the order in which they can be destroyed.
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);

  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline))
    return error;
  passes.run(module, modules);
  return Error::success();
}
