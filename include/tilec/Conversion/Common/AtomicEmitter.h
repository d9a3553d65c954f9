#ifndef TILEC_CONVERSION_COMMON_ATOMICEMITTER_H
#define TILEC_CONVERSION_COMMON_ATOMICEMITTER_H

#include "tilec/Conversion/Common/ElementEmitter.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec {

/// One element of a `tile.atomic`.
struct AtomicAccess {
  tile::AtomicKind kind;
  tile::MemoryScope scope;
  llvm::Value *address;
  llvm::Value *enabled;
  llvm::Value *value;
  /// Null except in a compare-and-exchange.
  llvm::Value *expected = nullptr;

  /// The result unless `enabled`.
  llvm::Value *getOtherwise() const { return expected ? expected : value; }
};

/// Translates `tile.atomic` to LLVM's own instructions. Every access is
/// relaxed, and one fence on either side orders a whole tile of them.
class AtomicEmitter {
public:
  /// The names are LLVM's for the target's scopes; empty is the whole system.
  AtomicEmitter(llvm::IRBuilderBase &builder, ElementEmitter &elements,
                llvm::StringRef blockScope = "",
                llvm::StringRef deviceScope = "")
      : b(builder), elements(elements), scopes{blockScope, deviceScope, ""} {}
  virtual ~AtomicEmitter() = default;

  /// Returns what the element held before.
  llvm::Value *emit(AtomicAccess access);

  /// Adds floats to as many adjacent elements, at an address that is aligned to
  /// them all, and gives nothing back. False if the target has no such thing.
  virtual bool emitReduction(tile::MemoryScope scope, llvm::Value *address,
                             llvm::Value *enabled, ValuesRef values) {
    return false;
  }

  void emitFence(llvm::AtomicOrdering ordering, tile::MemoryScope scope);

protected:
  /// Values are integers of whole bytes, or the floats of an addition.
  virtual llvm::Value *emitInstruction(const AtomicAccess &access);

  /// Whether `emitInstruction` adds `type`, which is half or bfloat.
  virtual bool canAdd(llvm::Type *type) const { return false; }

  llvm::SyncScope::ID getScope(tile::MemoryScope scope) const;

  llvm::IRBuilderBase &b;

private:
  /// An addition or an exchange of 16 bits, as a loop of compare-and-exchange.
  llvm::Value *emitByComparing(const AtomicAccess &access);

  ElementEmitter &elements;
  std::array<llvm::StringRef, 3> scopes;
};

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_ATOMICEMITTER_H
