# A layer is a static library in lib/<Path>, with headers in include/tilec/<Path>.

# The headers of LLVM and MLIR that most of the compiler includes, parsed once.
add_library(TilecPrecompiled OBJECT "${CMAKE_CURRENT_LIST_DIR}/Precompiled.cpp")
target_include_directories(TilecPrecompiled SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_precompile_headers(TilecPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/DialectImplementation.h>
  <mlir/IR/Matchers.h> <mlir/IR/PatternMatch.h>
  <mlir/Interfaces/FunctionInterfaces.h> <mlir/Pass/PassManager.h>
  <mlir/Pass/Pass.h>)

# tilec_add_layer(<name> <source>... [USES <layer>...] [LINK <library>...]
#                 [LLVM] [MLIR] [STANDALONE])
#
# USES        The layers whose headers this one may include. Including any
#             other is a build error.
# LLVM        May include LLVM's headers.
# MLIR        The same, with the precompiled header of MLIR and LLVM IR.
# STANDALONE  Is not part of libtilec.
function(tilec_add_layer name)
  cmake_parse_arguments(ARG "LLVM;MLIR;STANDALONE" "" "USES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_USES} ${ARG_LINK})

  # Each layer shows its own folder of headers alone, through a link, so a
  # header is found only where its layer is among the USES.
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}/lib" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(view "${PROJECT_BINARY_DIR}/include/${name}")
  set(headers "${PROJECT_SOURCE_DIR}/include/tilec/${path}")
  if(EXISTS "${headers}")
    cmake_path(GET path PARENT_PATH parent)
    file(MAKE_DIRECTORY "${view}/tilec/${parent}")
    file(CREATE_LINK "${headers}" "${view}/tilec/${path}" SYMBOLIC)
    target_include_directories(${name} PUBLIC "${view}")
  endif()

  if(ARG_LLVM OR ARG_MLIR)
    target_include_directories(${name} SYSTEM PUBLIC
      ${LLVM_INCLUDE_DIRS} "${PROJECT_BINARY_DIR}/generated")
  endif()
  if(ARG_MLIR)
    target_precompile_headers(${name} REUSE_FROM TilecPrecompiled)
  endif()
  if(NOT ARG_STANDALONE)
    set_property(GLOBAL APPEND PROPERTY TILEC_LAYERS ${name})
  endif()
endfunction()

# tilec_tablegen(<layer> <file.td> <output> <mlir-tblgen option>...)
#
# Paths are relative to the layer's folder of headers.
function(tilec_tablegen layer source output)
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}/lib" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(source "${PROJECT_SOURCE_DIR}/include/tilec/${path}/${source}")
  set(output "${PROJECT_BINARY_DIR}/generated/tilec/${path}/${output}")
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen" ${ARGN} "${source}"
            -I "${PROJECT_SOURCE_DIR}/include" -I "${LLVM_INCLUDE_DIR}"
            --write-if-changed -o "${output}" -d "${output}.d"
    DEPENDS "${source}" DEPFILE "${output}.d")
  set_source_files_properties("${output}" PROPERTIES HEADER_FILE_ONLY ON)
  target_sources(${layer} PRIVATE "${output}")
endfunction()

# tilec_add_unittest(<name> <source>... USES <layer>...)
function(tilec_add_unittest name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_USES} GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/unittests/bin")
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# tilec_add_fuzzer(<name> <source>... READERS <path in lib/>... USES <layer>...)
#
# For `make test-long`. The readers are compiled again, instrumented.
function(tilec_add_fuzzer name)
  cmake_parse_arguments(ARG "" "" "READERS;USES" ${ARGN})
  list(TRANSFORM ARG_READERS PREPEND "${PROJECT_SOURCE_DIR}/lib/")
  add_library(${name}-readers OBJECT EXCLUDE_FROM_ALL ${ARG_READERS})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name}-readers PUBLIC ${sanitizers} -g)
  target_compile_definitions(${name}-readers PUBLIC FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  target_link_options(${name}-readers PUBLIC ${sanitizers})
  target_link_libraries(${name}-readers PUBLIC ${ARG_USES})
  # Otherwise clang-tidy would read each of them twice.
  set_target_properties(${name}-readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${name}-readers)
endfunction()
