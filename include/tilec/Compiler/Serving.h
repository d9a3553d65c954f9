#ifndef TILEC_COMPILER_SERVING_H
#define TILEC_COMPILER_SERVING_H

#include "tilec/Compiler/Compiler.h"

/// What a compile service does for the misses of its tilec clients.
/// docs/service.md describes the exchange.
namespace tilec {

/// `tile`, `llvm`, `asm` or `binary`, and the inverse.
std::string_view getName(Emit emit);
std::optional<Emit> parseEmit(std::string_view name);

/// `ptx`, `cubin`, `so`, ..., as in the cache.
std::string getKindName(ImageFormat format);

struct KeyedRequest {
  /// The client's key for all the formats of the kernel, as 64 hex digits.
  std::string key;
  /// The very text that the key digests.
  std::string ir;
  std::string target;
  /// Not Tile.
  Emit emit = Emit::Binary;
  /// A digest of the client's ptxas, if it wants a cubin. A service with
  /// another, or with none, answers with the PTX alone.
  std::string assembler;
};

/// The key that this build gives the request on this machine. The IR is not
/// parsed. Fails for an unknown target.
Result<std::string> computeKey(const KeyedRequest &request);

struct KeyedAnswer {
  /// For each entry of the cache that the client needs, its length and bytes.
  std::string bytes;
  CacheStatus cache;
};

/// Verifies and compiles the IR, and never looks at the client's key. IR is
/// refused unless it prints as it was sent, so nothing that a key leaves out
/// can reach the code that is stored under it.
Result<KeyedAnswer> compileKeyed(const KeyedRequest &request);

} // namespace tilec

#endif // TILEC_COMPILER_SERVING_H
