# find_package(tilec) gives the targets tilec::runtime and tilec::tile-compile,
# and the function tilec_add_kernels.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(tilec_FOUND FALSE)
  set(tilec_NOT_FOUND_MESSAGE "tilec needs CMake 3.20 or later, for depfiles")
  return()
endif()

if(NOT TARGET tilec::runtime)
  get_filename_component(_tilec_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

  add_library(tilec::runtime SHARED IMPORTED)
  set_target_properties(tilec::runtime PROPERTIES
    IMPORTED_LOCATION "${_tilec_prefix}/lib/libtilec_runtime.so.1"
    IMPORTED_SONAME libtilec_runtime.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_tilec_prefix}/include")

  # The program is small, and the compiler is in the library.
  add_executable(tilec::tile-compile IMPORTED)
  set_target_properties(tilec::tile-compile PROPERTIES
    IMPORTED_LOCATION "${_tilec_prefix}/bin/tile-compile"
    TILEC_LIBRARY "${_tilec_prefix}/lib/libtilec.so")
  unset(_tilec_prefix)
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)
include("${CMAKE_CURRENT_LIST_DIR}/TilecAddKernels.cmake" NO_POLICY_SCOPE)
cmake_policy(POP)
