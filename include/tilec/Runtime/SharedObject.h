#ifndef TILEC_RUNTIME_SHAREDOBJECT_H
#define TILEC_RUNTIME_SHAREDOBJECT_H

#include "tilec/Support/Error.h"

#include <memory>
#include <string_view>

namespace tilec::runtime {

/// Loads `image`, a shared object that imports nothing, and returns the address
/// of its symbol `name`. It stays loaded while a copy of that pointer lives.
///
/// Needs no file system that is writable or that allows execution, and works
/// under any file size limit. The image is trusted, as code must be.
Result<std::shared_ptr<void>> loadSymbol(std::string_view image,
                                         const std::string &name);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_SHAREDOBJECT_H
