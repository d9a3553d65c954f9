#ifndef TILEC_LIB_FRONTEND_TRITON_TRITON_H
#define TILEC_LIB_FRONTEND_TRITON_TRITON_H

// Triton's builtins. To add one, add a row to its family.
//
// A loose constant is a `tl.constexpr`. Any other Tile is a tensor, though its
// value may be known.

#include "Builtins/Builtins.h"

/// The Symbol of a name in `triton.language`.
#define TL(name) "triton.language." name

namespace tilec::frontend::triton {

llvm::ArrayRef<Builtin> getAssemblyBuiltins();
llvm::ArrayRef<Builtin> getAtomicBuiltins();
llvm::ArrayRef<Builtin> getDescriptorBuiltins();
llvm::ArrayRef<Builtin> getElementwiseBuiltins();
llvm::ArrayRef<Builtin> getFunctionalBuiltins();
llvm::ArrayRef<Builtin> getLibdeviceBuiltins();
llvm::ArrayRef<Builtin> getMathBuiltins();
llvm::ArrayRef<Builtin> getMemoryBuiltins();
llvm::ArrayRef<Builtin> getProductBuiltins();
llvm::ArrayRef<Builtin> getProgramBuiltins();
llvm::ArrayRef<Builtin> getRandomBuiltins();
llvm::ArrayRef<Builtin> getReductionBuiltins();
llvm::ArrayRef<Builtin> getShapeBuiltins();
llvm::ArrayRef<Builtin> getTypeBuiltins();

inline bool isNVIDIA(const Builder &b) { return b.target.starts_with("sm_"); }
inline bool isAMD(const Builder &b) { return b.target.starts_with("gfx"); }

// In Arguments.cpp.

/// A tile of numbers, which is never loose.
FailureOr<Tile> getTensor(Call &call, llvm::StringRef name);
/// The truth of a constant.
FailureOr<bool> getFlag(Call &call, llvm::StringRef name);
/// One of the strings in `choices`, which spaces separate; or an empty one, for
/// None or `''`.
FailureOr<llvm::StringRef> getChoice(Call &call, llvm::StringRef name,
                                     llvm::StringRef choices);
/// None, or else bools that can be broadcast to `shape`.
FailureOr<std::optional<Tile>> getMask(Call &call, ShapeRef shape);
/// `*name` of `f(x, *name)`, whose items may also come as one tuple.
FailureOr<Shape> getSpreadIntegers(Call &call, llvm::StringRef name);

/// What `tilec.<name>` gives, for the operations that the languages share.
FailureOr<Tile> callShared(Builder &b, llvm::StringRef name,
                           llvm::ArrayRef<Argument> arguments);
/// Inlines a function of Library/standard.py that gives a tile.
FailureOr<Tile> callLibrary(Builder &b, llvm::StringRef name,
                            llvm::ArrayRef<Value> arguments);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_TRITON_H
