#ifndef TILEC_LIB_TARGET_NVIDIA_PTXVERSION_H
#define TILEC_LIB_TARGET_NVIDIA_PTXVERSION_H

namespace llvm {
class Module;
} // namespace llvm

namespace tilec {

/// What a module's instructions need beyond its chip.
struct PTXNeeds {
  /// The oldest PTX that has them, such as 84 for 8.4; or 0 if each is as old
  /// as the chip.
  unsigned version = 0;
  /// Whether some run on no other chip.
  bool isForOneChip = false;
};

/// `capability` is 89 for sm_89.
PTXNeeds findPTXNeeds(const llvm::Module &module, unsigned capability);

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXVERSION_H
