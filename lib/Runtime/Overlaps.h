#ifndef TILEC_LIB_RUNTIME_OVERLAPS_H
#define TILEC_LIB_RUNTIME_OVERLAPS_H

#include "tilec/Runtime/Argument.h"

/// `mayOverlap` among many arrays, in near-linear time.
namespace tilec::runtime {

bool anyTwoOverlap(std::span<const ArrayArgument> arrays);

/// The indices of each two arguments that may overlap, the lower first.
std::vector<std::pair<uint32_t, uint32_t>> findOverlaps(Arguments arguments);

} // namespace tilec::runtime

#endif // TILEC_LIB_RUNTIME_OVERLAPS_H
