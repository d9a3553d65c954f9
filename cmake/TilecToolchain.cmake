# Finds LLVM, MLIR and lld, and sets the flags that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# TILEC_ASSERTIONS alone decides NDEBUG.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT TILEC_ASSERTIONS)
  add_compile_definitions(NDEBUG)
endif()

set(TILEC_LLVM_ROOT "/usr/lib/llvm-22" CACHE PATH "Where LLVM 22 is installed")
# These come first, since LLVM's package fails obscurely without them.
foreach(header curl/curl.h hiredis/hiredis.h xxhash.h zlib.h zstd.h)
  tilec_require(file found ${header} NO_CACHE)
endforeach()
# Archives, since a wheel may count on no library that manylinux does not list.
tilec_require(library TILEC_HIREDIS_ARCHIVE libhiredis.a)
tilec_require(library TILEC_ZSTD_ARCHIVE libzstd.a)

tilec_require_package(LLVM 22.1 CONFIG HINTS "${TILEC_LLVM_ROOT}")
foreach(program ld.lld mlir-tblgen)
  tilec_require(program found ${program} HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_CACHE)
endforeach()
tilec_require_package(MLIR CONFIG HINTS "${TILEC_LLVM_ROOT}")
tilec_require_package(LLD CONFIG HINTS "${TILEC_LLVM_ROOT}")
find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections
                    -fvisibility-inlines-hidden
                    "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(-fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)

# Debian's MLIR and lld archives ask for the shared LLVM. tilec links the
# static one, so that it needs no LLVM at run time and its copy stays private.
# The same goes for zstd.
llvm_map_components_to_libnames(TILEC_LLVM_ARCHIVES
  AMDGPUAsmParser AMDGPUCodeGen AArch64AsmParser AArch64CodeGen NVPTXCodeGen
  X86AsmParser X86CodeGen LTO Option Passes)
foreach(archive IN LISTS MLIR_EXPORTED_TARGETS LLD_EXPORTED_TARGETS ITEMS LLVMSupport)
  if(TARGET ${archive})
    get_target_property(needs ${archive} INTERFACE_LINK_LIBRARIES)
    if(needs)
      list(TRANSFORM needs REPLACE "^LLVM$" LLVMSupport)
      list(TRANSFORM needs REPLACE "^zstd::libzstd_shared$" "${TILEC_ZSTD_ARCHIVE}")
      set_target_properties(${archive} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
    endif()
  endif()
endforeach()
