#ifndef TILEC_LIB_FRONTEND_TRITON_TYPES_H
#define TILEC_LIB_FRONTEND_TRITON_TYPES_H

// Types as a kernel holds them: a DType; a Named for a pointer's, such as
// "triton.language.pointer_type.float32"; or a View of `tl.block_type`, of a
// block pointer's `tl.pointer_type`, or of `tl.constexpr_type`.

#include "Triton/Triton.h"

namespace tilec::frontend::triton {

/// By its name in `triton.language`.
std::optional<DType> findDType(llvm::StringRef name);

Value getPointerType(Builder &b, DType pointee);
std::optional<DType> findPointee(const Value &type);

/// `element` itself if `shape` is empty.
FailureOr<Value> getBlockType(Builder &b, const Value &element, ShapeRef shape);
/// That of a block type; any other value as it is.
Value getElementType(const Value &type);

/// `value.type`; Undefined if it has none.
FailureOr<Value> findType(Builder &b, const Value &value);

/// `type.name`; Undefined if there is none, or if `type` is no type.
FailureOr<Value> findTypeAttribute(Builder &b, const Value &type,
                                   llvm::StringRef name);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_TYPES_H
