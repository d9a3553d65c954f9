#ifndef TILEC_CACHE_EXPLAIN_H
#define TILEC_CACHE_EXPLAIN_H

#include "tilec/Cache/Entry.h"

#include <span>

namespace tilec {

/// `matmul for sm_80, cubin 0123456789abcdef`.
std::string describe(const Entry &entry);

/// Why none of `others` could stand for `entry`, in one line: the fields of its
/// key that differ from those of the same kernel's nearest entry. The nearest
/// has the fewest such fields, and is the newest of those. Needs only labels.
std::string explainMiss(const Entry &entry, std::span<const Entry> others);

} // namespace tilec

#endif // TILEC_CACHE_EXPLAIN_H
