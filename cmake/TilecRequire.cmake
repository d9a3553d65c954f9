# Stops the configuration at the first thing that is missing, and says what to install.

function(tilec_report_missing what)
  file(STRINGS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../requirements/debian-build.txt" packages)
  list(JOIN packages " " packages)
  # CMake does not wrap a line that starts with a space.
  message(FATAL_ERROR
    " tilec cannot be built from source here, since ${what} was not found.\n"
    " It needs clang, LLVM, MLIR and lld 22, and a few libraries. On Debian 12:\n"
    " \n"
    "   sudo apt-get install ${packages}\n"
    " \n"
    " Elsewhere install their equivalents, and set TILEC_LLVM_ROOT if LLVM is not in\n"
    " /usr/lib/llvm-22. A wheel needs none of this: see docs/building.md.")
endfunction()

# tilec_require(<program|file|library> <variable> <name> [<option of find_*>...])
function(tilec_require kind variable name)
  cmake_language(CALL find_${kind} ${variable} ${name} ${ARGN})
  if(NOT ${variable})
    tilec_report_missing(${name})
  endif()
endfunction()

# tilec_require_package(<name> [<option of find_package>...])
macro(tilec_require_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    tilec_report_missing("the CMake package ${name}")
  endif()
endmacro()
