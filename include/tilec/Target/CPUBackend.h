#ifndef TILEC_TARGET_CPUBACKEND_H
#define TILEC_TARGET_CPUBACKEND_H

namespace tilec {

/// Registers `tilecpu-attach-target` and every pass that follows it.
void registerCPUPasses();

} // namespace tilec

#endif // TILEC_TARGET_CPUBACKEND_H
