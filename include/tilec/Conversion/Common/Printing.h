#ifndef TILEC_CONVERSION_COMMON_PRINTING_H
#define TILEC_CONVERSION_COMMON_PRINTING_H

#include "tilec/Conversion/Common/ControlFlow.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec {

/// A format as `tile.print` has it, and a value of 64 bits for each conversion.
struct Message {
  std::string format;
  Values arguments;
};

/// The line that `op` prints in the block with these three `blockIds`.
Message getFailureMessage(llvm::IRBuilderBase &b, tile::FailOp op,
                          ValuesRef blockIds);

/// Puts the arguments side by side on the stack, and returns their address.
llvm::Value *spillArguments(llvm::IRBuilderBase &b, const Message &message);

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_PRINTING_H
