#ifndef TILEC_TARGET_STAGEDUMP_H
#define TILEC_TARGET_STAGEDUMP_H

#include "tilec/Support/Error.h"

#include "llvm/ADT/StringRef.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace tilec {

/// Is shown each stage of one compile. This one wants none.
class StageSink {
public:
  virtual ~StageSink() = default;

  /// If not, a stage that takes time to print may be left out.
  virtual bool isEnabled() const { return false; }
  virtual void writeIR(llvm::StringRef stage, mlir::Operation *op) {}
  /// `name` is as for a file.
  virtual void write(llvm::StringRef name, llvm::StringRef bytes) {}
};

/// Keeps each stage as `<folder>/<stem>.<number>-<name>`, and creates the
/// folder if need be.
class StageDump final : public StageSink {
public:
  /// With an empty `folder`, nothing is kept.
  StageDump(std::string folder, std::string stem)
      : folder(std::move(folder)), stem(std::move(stem)) {}

  bool isEnabled() const override { return !folder.empty(); }
  void writeIR(llvm::StringRef stage, mlir::Operation *op) override;
  void write(llvm::StringRef name, llvm::StringRef bytes) override;

  /// The first write that failed, if any did.
  const Result<> &getStatus() const { return status; }

private:
  std::string folder;
  std::string stem;
  unsigned count = 0;
  Result<> status;
};

} // namespace tilec

#endif // TILEC_TARGET_STAGEDUMP_H
