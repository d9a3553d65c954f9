#ifndef TILEC_LIB_FRONTEND_BUILTINS_OBJECTS_H
#define TILEC_LIB_FRONTEND_BUILTINS_OBJECTS_H

// The host's values, and instances of its dataclasses.

#include "Builtins/Arguments.h"

namespace tilec::frontend {

/// The value that the host found, or else Undefined. A Proxy is an index into
/// `proxies`.
FailureOr<Value> importValue(Builder &b, const Lookup &found,
                             llvm::ArrayRef<Value> proxies = {});

/// With `proxies`, numbers lose their dtypes and what Python has no object for
/// is added there. Without, that is an error.
FailureOr<HostValue> exportValue(Builder &b, const Value &value,
                                 Values *proxies = nullptr);

/// `HostObject::apply`; Undefined if `object` is not an Object that has it.
FailureOr<Value> applyOnHost(Builder &b, const Value &object,
                             llvm::StringRef operation,
                             llvm::ArrayRef<Value> operands = {});

/// `HostObject::call`; Undefined if Python may not call `object`.
FailureOr<Value> callOnHost(Builder &b, const Object &object,
                            llvm::ArrayRef<Argument> arguments);

/// Whether `value` is a Dict, or a dict of the host's.
bool isDict(const Value &value);

/// A dict of the host's as a Dict, and any other value as it is. The kernel
/// then depends on all of its items.
FailureOr<Value> openDict(Builder &b, const Value &value);

/// `dict[key]`, for either kind of dict; Undefined if it has no such key.
FailureOr<Value> lookUp(Builder &b, const Value &dict, const Value &key);

const HostClass::Layout &getLayout(const Compound &instance);

/// A named tuple as a Tuple, and any other value as it is.
Value openTuple(const Value &value);

/// `type(arguments)`, where `type` is a HostClass.
FailureOr<Value> constructInstance(Builder &b, const Object &type,
                                   llvm::ArrayRef<Argument> arguments);

/// An attribute of an Instance or an Object; Undefined if it has none of that
/// name, or is some other value.
FailureOr<Value> findAttribute(Builder &b, const Value &owner,
                               llvm::StringRef name);

/// Calls a method such as `__getitem__`; Undefined if `owner` is not an
/// Instance that has it.
FailureOr<Value> callSpecialMethod(Builder &b, const Value &owner,
                                   llvm::StringRef name,
                                   llvm::ArrayRef<Value> arguments = {});

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_OBJECTS_H
