#ifndef TILEC_LIB_TARGET_NVIDIA_PTXVERSION_H
#define TILEC_LIB_TARGET_NVIDIA_PTXVERSION_H

namespace llvm {
class Module;
} // namespace llvm

namespace tilec {

/// The oldest PTX that has the instructions of `module`, such as 84 for 8.4; or
/// 0 if each is as old as the chip. `capability` is 89 for sm_89.
unsigned findPTXVersion(const llvm::Module &module, unsigned capability);

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXVERSION_H
