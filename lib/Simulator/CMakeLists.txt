# The simulator is a library of its own, which the loaders open in place of a
# vendor's driver. Of LLVM it holds the IR and its reader, and no code generator.
tilec_add_layer(TilecSimulator LLVM STANDALONE
  AMDGPU/Atomics.cpp
  AMDGPU/CodeObject.cpp
  AMDGPU/GenericIntrinsics.cpp
  AMDGPU/Matrices.cpp
  AMDGPU/Module.cpp
  AMDGPU/Operators.cpp
  AMDGPU/PrintBuffer.cpp
  AMDGPU/TargetIntrinsics.cpp
  AMDGPU/Translator.cpp
  Core/Atomics.cpp
  Core/Barriers.cpp
  Core/Block.cpp
  Core/Builder.cpp
  Core/FloatOperations.cpp
  Core/GlobalMemory.cpp
  Core/Handlers.cpp
  Core/IntegerOperations.cpp
  Core/Joins.cpp
  Core/Lanewise.cpp
  Core/Launch.cpp
  Core/MBarriers.cpp
  Core/Matrix.cpp
  Core/Memory.cpp
  Core/Module.cpp
  Core/Numbers.cpp
  Core/Ordering.cpp
  Core/RaceDetector.cpp
  Core/RegisterLocks.cpp
  Core/RegisterPool.cpp
  Core/TensorMap.cpp
  Core/TensorMemory.cpp
  Core/Traffic.cpp
  Core/Warp.cpp
  Driver/CUDA.cpp
  Driver/Device.cpp
  Driver/HIP.cpp
  Driver/Interface.cpp
  Driver/PinnedMemory.cpp
  Driver/TensorMaps.cpp
  Driver/ThreadState.cpp
  PTX/Arithmetic.cpp
  PTX/Asynchronous.cpp
  PTX/Atomics.cpp
  PTX/Bits.cpp
  PTX/Calls.cpp
  PTX/Cluster.cpp
  PTX/Control.cpp
  PTX/Conversions.cpp
  PTX/Decoder.cpp
  PTX/Lexer.cpp
  PTX/LoadStore.cpp
  PTX/MBarrier.cpp
  PTX/Matrices.cpp
  PTX/Parser.cpp
  PTX/SharedMatrix.cpp
  PTX/TensorCopy.cpp
  PTX/TensorMemory.cpp
  PTX/TensorProduct.cpp
  PTX/Warpgroup.cpp
  PTX/WarpgroupProduct.cpp
  USES TilecRuntime TilecSupport
  LINK LLVMAsmParser LLVMBinaryFormat LLVMCore LLVMObject LLVMSupport)
target_include_directories(TilecSimulator PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
# Fusing a product and a sum on the host would change the simulated results.
target_compile_options(TilecSimulator PRIVATE -ffp-contract=off)

add_library(tilec_simulator SHARED $<TARGET_OBJECTS:TilecSimulator>)
set_target_properties(tilec_simulator PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(tilec_simulator PRIVATE TilecSimulator)
target_link_options(tilec_simulator PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-Bsymbolic LINKER:-z,defs)
