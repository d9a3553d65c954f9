#include "tilec/Compiler/Serving.h"
#include "ContextPool.h"
#include "IRText.h"
#include "Job.h"
#include "ProcessCache.h"
#include "Source.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Target/Ptxas.h"
#include "tilec/Target/Targets.h"

using namespace tilec;

static constexpr std::array emitNames = {"tile", "llvm", "asm", "binary"};

std::string_view tilec::getName(Emit emit) { return emitNames[size_t(emit)]; }

std::optional<Emit> tilec::parseEmit(std::string_view name) {
  const auto *found = llvm::find(emitNames, name);
  if (found == emitNames.end())
    return std::nullopt;
  return Emit(found - emitNames.begin());
}

Result<std::string> tilec::computeKey(const KeyedRequest &request) {
  const Backend *backend = TRY(getBackend(request.target));
  return toHex(
      makeBaseKey(request.ir, "", *backend, {request.target}).getKey());
}

static bool hasAssembler(std::string_view digest) {
  return llvm::any_of(Ptxas::findAll({}), [&](const Ptxas &ptxas) {
    Result<std::string> identity = ptxas.getIdentity();
    return identity && digestAssembler(*identity) == digest;
  });
}

static Error refuseForm() {
  return {ErrorKind::Argument,
          "the IR is not as tilec's clients print it: one kernel in the "
          "generic form, with no aliases, nothing around it, and locations "
          "only if it has line info"};
}

Result<KeyedAnswer> tilec::compileKeyed(const KeyedRequest &request) {
  const Backend *backend = TRY(getBackend(request.target));
  CompileOptions options{request.target, request.emit};
  if (request.emit == Emit::Binary &&
      getBinaryFormat(*backend) == ImageFormat::PTX &&
      !hasAssembler(request.assembler))
    options.emit = Emit::Assembly;

  if (definesAliases(request.ir))
    return refuseForm();
  PooledContext context;
  auto module =
      loadModule(*context, TileIRKernel{"<ir>", request.ir}, request.target);
  if (!module)
    return module.error();
  Job job(mlir::cast<tile::KernelOp>((*module)->getBody()->front()), "",
          *backend, options, getProcessCache());
  if (job.getIR() != request.ir)
    return refuseForm();
  Result<Compilation> result = job.run({});
  if (!result)
    return result.error();

  ByteWriter answer;
  for (const std::shared_ptr<const Entry> &entry : job.getEntries())
    if (std::optional<std::string> bytes = entry->encode())
      answer.writeString(*bytes);
  return KeyedAnswer{std::move(answer.bytes), result->cache};
}
