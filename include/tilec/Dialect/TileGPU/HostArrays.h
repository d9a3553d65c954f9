#ifndef TILEC_DIALECT_TILEGPU_HOSTARRAYS_H
#define TILEC_DIALECT_TILEGPU_HOSTARRAYS_H

#include "tilec/Artifact/TensorMap.h"

#include "mlir/IR/Value.h"

/// What the host knows of a kernel's values before it launches it, and can
/// therefore put in a tensor map.
namespace tilec::tilegpu {

/// If the integer `scalar` is a product of constants, arguments, and the
/// extents and strides of arguments.
std::optional<TensorMap::Number> findHostNumber(mlir::Value scalar);

/// The same for an extent, which must have 32 bits. It may be the larger of
/// such a number and 0.
std::optional<TensorMap::Number> findHostExtent(mlir::Value scalar);

/// A tensor map with no box yet, for an argument with 32-bit indices, or for a
/// subarray that starts where an argument does and has such numbers for its
/// extents and strides.
std::optional<TensorMap> findHostArray(mlir::Value array);

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_HOSTARRAYS_H
