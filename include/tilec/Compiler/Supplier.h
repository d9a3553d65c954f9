#ifndef TILEC_COMPILER_SUPPLIER_H
#define TILEC_COMPILER_SUPPLIER_H

#include "tilec/Support/Error.h"

#include <functional>
#include <optional>
#include <string>

namespace tilec {

/// Stands in for the pipeline when an entry misses the cache. It takes the
/// entry's key, in hex, and tile IR from which that key follows. It gives a
/// serialized artifact to store; nothing, to have the compile go on; or an
/// error, which ends the compile.
using Supplier = std::function<Result<std::optional<std::string>>(
    const std::string &key, const std::string &ir)>;

/// While it lives, `supplier` is asked about the misses of this thread.
class ScopedSupplier {
public:
  explicit ScopedSupplier(Supplier supplier);
  ~ScopedSupplier();
  ScopedSupplier(const ScopedSupplier &) = delete;
  ScopedSupplier &operator=(const ScopedSupplier &) = delete;

  static bool isActive();

  /// Gives nothing if the thread has no supplier.
  static Result<std::optional<std::string>> ask(const std::string &key,
                                                const std::string &ir);

private:
  Supplier supplier;
  const ScopedSupplier *outer;
};

} // namespace tilec

#endif // TILEC_COMPILER_SUPPLIER_H
