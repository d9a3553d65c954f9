#ifndef TILEC_RUNTIME_SPECIALIZATION_H
#define TILEC_RUNTIME_SPECIALIZATION_H

#include "tilec/Runtime/Argument.h"

/// Between the arguments of a launch and the signature that it is compiled for.
#include <bit>

namespace tilec::runtime {

/// The promises that `arguments` keep and that buy speed. Of an array these are
/// a unit stride, each part of `@16` that holds, and what it does not overlap;
/// so a contiguous, aligned matrix is exactly `float16[:,::1]@16`, whatever its
/// number of rows. Of a pointer they are its alignment and what it does not
/// overlap, and of a scalar what the argument itself offers.
Signature deriveSignature(std::string kernel, Arguments arguments);

/// Bytes that are equal for two lists of arguments exactly when their derived
/// signatures are, at a small part of the cost of deriving one. They
/// reuse the memory of `spent`.
std::string getSpecializationKey(Arguments arguments, std::string spent = {});

/// Fails, naming the argument and the promise, unless code compiled for
/// `signature` may run on `arguments`.
Result<> checkArguments(const Signature &signature, Arguments arguments);

/// The same test with no message, given the signature's flattened parameters.
bool keepsPromises(std::span<const Parameter *const> parameters,
                   Arguments arguments);

/// Tuning takes extents to be alike if they round up to the same power of two.
/// Returns that, or 0 for 0.
inline uint64_t getExtentClass(uint64_t extent) {
  return extent == 0 ? 0 : std::bit_ceil(extent);
}

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_SPECIALIZATION_H
