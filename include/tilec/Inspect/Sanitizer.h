#ifndef TILEC_INSPECT_SANITIZER_H
#define TILEC_INSPECT_SANITIZER_H

#include "tilec/Runtime/Device.h"

namespace tilec::inspect {

/// Loads `artifact` on a simulated GPU, whose faults and counters then have
/// source lines, or on the CPU. `tileIR` is what it was compiled from, with
/// locations.
///
/// With `sanitizes`, each launch is first checked for the mistakes of the
/// kernel's author that docs/debugging.md lists.
Result<std::unique_ptr<runtime::Function>>
loadForSimulation(runtime::Device &device, Artifact artifact,
                  std::string_view tileIR, bool sanitizes);

} // namespace tilec::inspect

#endif // TILEC_INSPECT_SANITIZER_H
