#ifndef TILEC_LIB_INSPECT_CHECKEDRUN_H
#define TILEC_LIB_INSPECT_CHECKEDRUN_H

#include "Instrument.h"
#include "tilec/Runtime/CPUCode.h"
#include "tilec/Runtime/Device.h"

namespace tilec::inspect {

/// A kernel with probes, compiled for this processor.
struct CheckedKernel {
  std::string name;
  /// Of the arguments in the IR.
  std::vector<std::string> parameters;
  std::vector<Site> sites;
  runtime::CPUCode code;
  uint64_t arenaBytes = 0;
  /// After this many branches and turns of loops in which no block has ended,
  /// the checks end with no fault.
  uint64_t maxDecisions = UINT64_MAX;
};

/// Starts the blocks in order on the calling thread, and stops at the first
/// fault. If there is none, the arrays are left as they were.
Result<> runChecked(const CheckedKernel &kernel, const runtime::Grid &grid,
                    runtime::Arguments arguments);

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_CHECKEDRUN_H
