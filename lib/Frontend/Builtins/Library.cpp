#include "Builtins/Library.h"

#include "tilec/Frontend/FileHost.h"

namespace tilec::frontend {

FailureOr<Value> inlineFrom(Builder &b, const char *source,
                            llvm::StringRef name,
                            llvm::ArrayRef<Value> arguments) {
  auto file = std::make_shared<FileHost>("<library>", source);
  Result<std::shared_ptr<HostFunction>> function = file->findKernel(name);
  if (!function)
    return b.fail(function.error());

  mlir::Block *block = b.ops.getInsertionBlock();
  mlir::Block::iterator end = b.ops.getInsertionPoint();
  mlir::Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  // The file owns its functions, so the builder keeps it alive.
  FailureOr<Value> result = b.invoke(
      b.save(std::shared_ptr<HostObject>(file, function->get())), arguments);
  if (llvm::failed(result))
    return b.fail({b.getError().kind, b.getError().message});
  mlir::Location loc = b.getLoc();
  for (mlir::Operation &op : llvm::make_range(
           before ? std::next(before->getIterator()) : block->begin(), end))
    op.walk([&](mlir::Operation *made) { made->setLoc(loc); });
  return result;
}

} // namespace tilec::frontend
