set(omissions ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM omissions AArch64 AMDGPU NVPTX X86)
list(TRANSFORM omissions REPLACE ".+" "TILEC_OMIT(\\0)")
list(JOIN omissions "\n" omissions)
configure_file(UnusedTargets.cpp.in UnusedTargets.cpp @ONLY)

tilec_add_layer(TilecTarget MLIR
  AMD/AMDBackend.cpp
  AMD/GCNArithmetic.cpp
  AMD/GCNAtomics.cpp
  AMD/GCNEmitter.cpp
  AMD/GCNPrint.cpp
  CPU/CPUBackend.cpp
  NVIDIA/BlackwellEmitter.cpp
  NVIDIA/HopperEmitter.cpp
  NVIDIA/InlinePTX.cpp
  NVIDIA/NVIDIABackend.cpp
  NVIDIA/PTXArithmetic.cpp
  NVIDIA/PTXEffects.cpp
  NVIDIA/PTXEmitter.cpp
  NVIDIA/PTXVersion.cpp
  CodeObject.cpp
  Codegen.cpp
  Diagnostics.cpp
  GPUBackend.cpp
  LLVMJob.cpp
  LLVMPasses.cpp
  Linker.cpp
  Ptxas.cpp
  StageDump.cpp
  Targets.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/UnusedTargets.cpp"
  USES
  TilecArtifact
  TilecTile
  TilecTileGPUToLLVM
  TilecTileToCPU
  TilecTileToTileGPU
  LINK lldELF LLVMDTLTO ${TILEC_LLVM_ARCHIVES})
