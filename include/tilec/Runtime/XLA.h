#ifndef TILEC_RUNTIME_XLA_H
#define TILEC_RUNTIME_XLA_H

#include "tilec/Runtime/Device.h"
#include "tilec/Runtime/XLAAPI.h"

/// Launches that are custom calls in a program of XLA's, which is how JAX runs
/// a kernel. The program holds the code, so the process needs no compiler.
namespace tilec::runtime {

/// All of a launch but its memory.
struct XLACall {
  Artifact artifact;
  Grid grid;
  /// One for each array and scalar of the signature, in order. An array's is
  /// the index of a buffer, counting the call's operands and then its results.
  /// A scalar's is its bits.
  std::vector<uint64_t> words;

  /// The byte format, which docs/frameworks.md describes.
  std::string serialize() const;
  static Result<XLACall> deserialize(std::string_view bytes);
};

/// XLA's handlers. A call has two attributes, both strings: `call` is a
/// serialized XLACall, and `key` is a digest of that. Its buffers are
/// row-major, and only its results may be written. Code is loaded by the first
/// call on each device, and stays until the process ends.
xla::Error *handleXLACallOnCPU(xla::CallFrame *frame);
xla::Error *handleXLACallOnCUDA(xla::CallFrame *frame);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_XLA_H
