tilec_add_unittest(RuntimeTests
  ArgumentTest.cpp
  CPUTest.cpp
  CUDATest.cpp
  FailureRecordTest.cpp
  LoadedBundleTest.cpp
  SnapshotTest.cpp
  SpecializationTest.cpp
  ThreadPoolTest.cpp
  XLATest.cpp
  USES TilecRuntime)

# Two kernels for the CPU loader, written in C so that no compiler layer is needed.
foreach(value 1 2)
  add_library(RuntimeTestKernel${value} MODULE Inputs/Kernel.c)
  target_compile_definitions(RuntimeTestKernel${value} PRIVATE VALUE=${value})
  target_compile_definitions(RuntimeTests PRIVATE
    KERNEL_${value}="$<TARGET_FILE:RuntimeTestKernel${value}>")
  add_dependencies(RuntimeTests RuntimeTestKernel${value})
endforeach()

# The test links this, so the loader finds it already open under the name of the driver.
add_library(FakeCUDA SHARED Inputs/FakeCUDA.cpp)
target_include_directories(FakeCUDA PRIVATE "${PROJECT_SOURCE_DIR}/include")
set_target_properties(FakeCUDA PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(RuntimeTests PRIVATE FakeCUDA)

set_target_properties(RuntimeTestKernel1 RuntimeTestKernel2 PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# These hold only static assertions, against the vendors' headers if installed.
# Triton's wheel has a copy of CUDA's and HIP's.
find_package(Python COMPONENTS Interpreter)
find_path(TILEC_CUDA_HEADERS cuda.h
  PATHS ENV CUDA_HOME /usr/local/cuda "${Python_SITELIB}/triton/backends/nvidia"
  PATH_SUFFIXES include)
find_path(TILEC_HIP_HEADERS hip/hip_runtime_api.h
  PATHS ENV ROCM_PATH /opt/rocm "${Python_SITELIB}/triton/backends/amd"
  PATH_SUFFIXES include)
find_path(TILEC_XLA_HEADERS xla/ffi/api/c_api.h PATHS "${Python_SITELIB}/jaxlib/include")
foreach(vendor CUDA HIP XLA)
  if(TILEC_${vendor}_HEADERS)
    target_sources(RuntimeTests PRIVATE ${vendor}HeaderCheck.cpp)
    set_source_files_properties(${vendor}HeaderCheck.cpp PROPERTIES
      COMPILE_OPTIONS "-isystem;${TILEC_${vendor}_HEADERS}")
  endif()
endforeach()

tilec_add_fuzzer(bundle-fuzzer BundleFuzzer.cpp
  READERS Artifact/Artifact.cpp Artifact/BundleReader.cpp Artifact/CSource.cpp
          Artifact/Signature.cpp Artifact/SignatureParser.cpp Runtime/Device.cpp
          Runtime/LoadedBundle.cpp Runtime/Overlaps.cpp Runtime/Specialization.cpp
          Support/Bytes.cpp
  USES TilecRuntime)

# For `make bench`.
add_executable(bundle-bench EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/benchmarks/bundle.c")
target_link_libraries(bundle-bench PRIVATE tilec_runtime ${CMAKE_DL_LIBS})
