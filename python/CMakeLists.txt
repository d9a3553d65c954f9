# Leaves an importable package in <build>/python/tilec.

find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# STABLE_ABI takes effect from Python 3.12.
nanobind_add_module(TilecPython STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN tilec
  bindings/Arguments.cpp
  bindings/Arrays.cpp
  bindings/Bundles.cpp
  bindings/Cluster.cpp
  bindings/Errors.cpp
  bindings/Frameworks.cpp
  bindings/GIL.cpp
  bindings/Kernel.cpp
  bindings/Module.cpp
  bindings/Observer.cpp
  bindings/Placement.cpp
  bindings/PythonHost.cpp
  bindings/ReadLog.cpp
  bindings/Session.cpp
  bindings/Signatures.cpp
  bindings/Tensors.cpp
  bindings/Timing.cpp
  bindings/Triton.cpp
  bindings/TritonArguments.cpp
  bindings/Tuning.cpp)
target_link_libraries(TilecPython PRIVATE tilec)

set(package "${PROJECT_BINARY_DIR}/python/tilec")
set_target_properties(TilecPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN/lib")

# Links, so that an edit to a Python file needs no build.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tilec"
  tilec/*.py tilec/*.pyi tilec/py.typed)
file(GLOB_RECURSE links "${package}/*.py" "${package}/*.pyi")
file(REMOVE "${package}/py.typed" ${links})
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY "${package}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/tilec/${source}"
    "${package}/${source}" SYMBOLIC)
endforeach()
