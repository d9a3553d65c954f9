#ifndef TILEC_LIB_FRONTEND_LIMITS_H
#define TILEC_LIB_FRONTEND_LIMITS_H

// What bounds the frontend's time and memory. docs/language.md lists these.

#include <cstddef>
#include <cstdint>

namespace tilec::frontend {

constexpr size_t maxSourceBytes = size_t(8) << 20;
/// The same as CPython's.
constexpr unsigned maxBracketDepth = 200;
constexpr unsigned maxIndentDepth = 100;
constexpr unsigned maxCallDepth = 1000;
/// Branches and loops that are decided at run time, counted through helpers.
constexpr unsigned maxRegionDepth = 200;
/// Expressions, statements and tuple items evaluated for one kernel.
constexpr size_t maxSteps = 1'000'000;
constexpr unsigned maxTupleDepth = 64;
/// Counted through nested tuples.
constexpr size_t maxTupleItems = 65'536;
constexpr size_t maxTileRank = 32;
/// In a file that is never run, where a look-up reads through them.
constexpr size_t maxClassStatements = 1000;

/// Whether recursing further would risk the calling thread's stack. Every
/// recursion whose depth the input controls asks this, and reports an error.
bool isStackNearlyFull();

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_LIMITS_H
