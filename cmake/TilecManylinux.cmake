# Keeps every binary to what manylinux_2_34 has: glibc 2.34 and GCC 11's libstdc++.
# `make wheel` has auditwheel confirm it. Packed relocations (DT_RELR) are out too,
# since they need glibc 2.36.

add_library(TilecManylinux STATIC "${CMAKE_CURRENT_LIST_DIR}/Manylinux.cpp")
link_libraries(TilecManylinux)
add_link_options(
  LINKER:--wrap=arc4random
  LINKER:--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE)
