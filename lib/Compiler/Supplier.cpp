#include "tilec/Compiler/Supplier.h"

#include <utility>

using namespace tilec;

static thread_local const ScopedSupplier *innermost = nullptr;

ScopedSupplier::ScopedSupplier(Supplier supplier)
    : supplier(std::move(supplier)), outer(std::exchange(innermost, this)) {}

ScopedSupplier::~ScopedSupplier() { innermost = outer; }

bool ScopedSupplier::isActive() { return innermost != nullptr; }

Result<std::optional<std::string>> ScopedSupplier::ask(const std::string &key,
                                                       const std::string &ir) {
  if (!innermost)
    return std::optional<std::string>();
  return innermost->supplier(key, ir);
}
