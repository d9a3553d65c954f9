#ifndef TILEC_LIB_TARGET_CODEOBJECT_H
#define TILEC_LIB_TARGET_CODEOBJECT_H

#include "tilec/Artifact/Artifact.h"

namespace tilec {

/// Sets `registers` and `spillBytes` from the metadata of an hsaco's kernel.
void readCodeObjectUsage(Artifact &hsaco);

} // namespace tilec

#endif // TILEC_LIB_TARGET_CODEOBJECT_H
