#ifndef TILEC_LIB_FRONTEND_CUTILE_POINTERS_H
#define TILEC_LIB_FRONTEND_CUTILE_POINTERS_H

// A foreign pointer is a View of an array of rank 0. So an array that is made
// from it is still known to be a part of its argument.

#include "Builtins/Arguments.h"

namespace tilec::frontend {

/// `array.foreign_pointer`.
FailureOr<Value> getForeignPointer(Builder &b, const Array &array);

/// Null unless `value` is a foreign pointer.
const Array *asForeignPointer(const Value &value);

/// `pointer.name`, or Undefined.
FailureOr<Value> getPointerProperty(Builder &b, const Array &pointer,
                                    llvm::StringRef name);

/// A call of `ct.where` whose `x` is a foreign pointer.
FailureOr<Value> selectPointer(Call &call);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_CUTILE_POINTERS_H
