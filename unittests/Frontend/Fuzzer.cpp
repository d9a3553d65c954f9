// Any source must give valid IR or an error. An input is a Python file whose
// first line is `#` and a signature.

#include "tilec/Frontend/FileHost.h"
#include "tilec/Frontend/Frontend.h"

#include "mlir/IR/Verifier.h"

using namespace tilec;

// LLVM's libraries are not instrumented, so they never undo the poisoning that
// its headers do here.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static auto &context =
      *new mlir::MLIRContext(mlir::MLIRContext::Threading::DISABLED);
  llvm::StringRef source(data, size);
  Result<Signature> signature =
      Signature::parse(source.split('\n').first.substr(1));
  if (!signature)
    return 0;
  frontend::FileHost host("no-such-folder/input.py", source.str());
  auto kernel = host.findKernel(signature->kernel);
  if (!kernel)
    return 0;
  auto module = frontend::buildKernel(context, **kernel, *signature);
  if (module && llvm::failed(mlir::verify(**module)))
    llvm::report_fatal_error("the frontend made invalid IR");
  return 0;
}
