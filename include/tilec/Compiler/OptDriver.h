#ifndef TILEC_COMPILER_OPTDRIVER_H
#define TILEC_COMPILER_OPTDRIVER_H

namespace tilec {

/// The whole of `tile-opt`, which lives in the library because MLIR is hidden
/// there. Returns the exit status.
int runOptDriver(int argc, char **argv);

} // namespace tilec

#endif // TILEC_COMPILER_OPTDRIVER_H
