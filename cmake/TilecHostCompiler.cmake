# Chooses clang-22 and ccache, unless the caller has chosen. Comes before project().

# The build needs clang, and Python's packaging sets CXX to whatever built
# Python, so only -DCMAKE_CXX_COMPILER is a choice.
if(NOT CMAKE_CXX_COMPILER)
  tilec_require(program CMAKE_CXX_COMPILER clang++-22)
  tilec_require(program CMAKE_C_COMPILER clang-22)
endif()

find_program(TILEC_CCACHE ccache)
if(TILEC_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ccache CACHE STRING "Prefixed to each compile")
endif()
# Bare ccache shares nothing that uses the precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER STREQUAL "ccache")
  set(CMAKE_CXX_COMPILER_LAUNCHER
      bash "${CMAKE_CURRENT_LIST_DIR}/ccache.sh" "${CMAKE_SOURCE_DIR}")
endif()
