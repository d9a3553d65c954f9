#include "tilec/Frontend/Frontend.h"

#include "Evaluator/Evaluator.h"
#include "Evaluator/Parameters.h"
#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Dialect/Tile/Passes.h"

namespace tilec::frontend {

/// No target has levels of optimisation, so `opt_level` is only checked.
static LogicalResult applyHints(Builder &b, tile::KernelOp kernel,
                                const KernelHints &hints) {
  auto check = [&](llvm::StringRef name, std::optional<int64_t> hint,
                   int64_t lowest, int64_t highest,
                   bool isPowerOfTwo) -> LogicalResult {
    if (!hint || (*hint >= lowest && *hint <= highest &&
                  (!isPowerOfTwo || llvm::isPowerOf2_64(*hint))))
      return llvm::success();
    return b.fail(ErrorKind::Value, "{0} must be {1}from {2} to {3}, not {4}",
                  name, llvm::StringRef(isPowerOfTwo ? "a power of two " : ""),
                  lowest, highest, *hint);
  };
  TRY(check("num_ctas", hints.numCTAs, 1, 16, true));
  TRY(check("opt_level", hints.optLevel, 0, 3, false));
  TRY(check("occupancy", hints.occupancy, 1, 32, false));
  TRY(check("num_worker_warps", hints.numWorkerWarps, 1, 32, true));
  TRY(check("warp_roles", hints.warpRoles, 0, 1, false));
  if (hints.numCTAs > 1)
    kernel.setNumCtas(*hints.numCTAs);
  kernel.setWarpRoles(hints.warpRoles == 1);
  kernel.setDependentLaunch(hints.isDependentLaunch);
  if (hints.occupancy)
    kernel.setOccupancy(*hints.occupancy);
  if (hints.numWorkerWarps)
    kernel.setNumWarps(*hints.numWorkerWarps);
  kernel.setNoFusion(!hints.fusesMultiplyAdd);
  return llvm::success();
}

/// Returns what the kernel takes.
static FailureOr<Signature> buildBody(Builder &b, Evaluator &evaluator,
                                      Function &function,
                                      const Signature &signature,
                                      const KernelHints &hints) {
  llvm::StringRef name = signature.kernel;
  auto kernel = b.create<tile::KernelOp>(
      name.empty() ? function.tree->definition->text : name, mlir::TypeRange());
  TRY(applyHints(b, kernel, hints));
  if (function.host->getLanguage() == Language::Triton)
    kernel->setAttr(tile::joinsSumsName, b.ops.getUnitAttr());

  mlir::Block &entry = kernel.getBody().front();
  b.ops.setInsertionPointToEnd(&entry);
  Values arguments = TRY(bindSignature(b, entry, function, signature));
  TRY(evaluator.runKernel(function, arguments));
  b.create<tile::ReturnOp>();
  Signature taken = settleSignature(b, entry, signature);
  kernel.setFunctionType(b.ops.getFunctionType(entry.getArgumentTypes(), {}));
  return taken;
}

static Result<mlir::OwningOpRef<mlir::ModuleOp>>
buildModule(Builder &b, HostFunction &kernel, const Signature &signature,
            const KernelHints &hints, Signature *taken) {
  Evaluator evaluator(b);
  Function *function = TRY(evaluator.load(kernel));

  const SyntaxTree &tree = *function->tree;
  b.place = {&tree.source, tree.definition->nameSpan};
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(b.getLoc());
  b.ops.setInsertionPointToEnd(module->getBody());
  FailureOr<Signature> built =
      buildBody(b, evaluator, *function, signature, hints);
  if (llvm::failed(built))
    return b.getError();
  if (taken)
    *taken = std::move(*built);
  return module;
}

Result<mlir::OwningOpRef<mlir::ModuleOp>>
buildKernel(mlir::MLIRContext &context, HostFunction &kernel,
            const Signature &signature, const KernelHints &hints,
            Signature *taken, std::string_view target) {
  context.loadDialect<tile::TileDialect>();
  Lessons lessons;
  size_t steps = 0;
  for (unsigned attempt = 0;; ++attempt) {
    // Later attempts share their steps, which bounds their number.
    if (attempt < 4)
      steps = 0;
    Builder b(&context, steps);
    b.kernel = &kernel;
    b.target = target;
    b.hints = hints;
    b.lessons = b.learnt = lessons;
    auto module = buildModule(b, kernel, signature, hints, taken);
    if (b.learnt.changed.size() > lessons.changed.size()) {
      lessons.changed = std::move(b.learnt.changed);
      continue;
    }
    // The others cost speed, and are taken only if they may be the cure.
    if (module || (b.learnt.fixesSlices == lessons.fixesSlices &&
                   b.learnt.countsBytes == lessons.countsBytes))
      return module;
    lessons = std::move(b.learnt);
  }
}

Result<std::vector<std::string>> getParameterNames(HostFunction &kernel) {
  FunctionSource source = TRY(kernel.getSource());
  std::unique_ptr<SyntaxTree> tree = TRY(parseFunction(std::move(source)));
  std::vector<std::string> names;
  for (const Parameter &parameter : tree->definition->parameters)
    names.push_back(parameter.name.str());
  return names;
}

} // namespace tilec::frontend
