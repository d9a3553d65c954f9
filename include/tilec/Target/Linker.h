#ifndef TILEC_TARGET_LINKER_H
#define TILEC_TARGET_LINKER_H

#include "tilec/Support/Error.h"

#include <string_view>

namespace tilec {

/// Links one ELF object, of any architecture, into a shared object that needs
/// no other: an undefined symbol is an error. Runs lld in this process, and
/// touches no file system but /proc.
Result<std::string> linkSharedObject(std::string_view object);

} // namespace tilec

#endif // TILEC_TARGET_LINKER_H
