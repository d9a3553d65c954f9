# tilec_add_kernels(<target> SOURCE <file.py> KERNELS <signature>...
#                   [NAME <name>] [TARGETS <target>...] [IMPORT_PATHS <dir>...]
#                   [EMBED | OUTPUT_DIRECTORY <dir>])
#
# Compiles kernels into <name>.tilepack, and gives <target> the header <name>.h
# and the runtime. docs/deployment.md describes the options.
function(tilec_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG
    "EMBED" "SOURCE;NAME;OUTPUT_DIRECTORY" "KERNELS;TARGETS;IMPORT_PATHS")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "tilec_add_kernels: '${target}' is not a target")
  elseif(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tilec_add_kernels: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  elseif(DEFINED ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "tilec_add_kernels: no value follows ${ARG_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED ARG_SOURCE OR NOT DEFINED ARG_KERNELS)
    message(FATAL_ERROR "tilec_add_kernels: SOURCE and KERNELS are required")
  elseif(ARG_EMBED AND DEFINED ARG_OUTPUT_DIRECTORY)
    message(FATAL_ERROR "tilec_add_kernels: an embedded bundle has no OUTPUT_DIRECTORY")
  endif()

  cmake_path(ABSOLUTE_PATH ARG_SOURCE NORMALIZE)
  if(NOT DEFINED ARG_NAME)
    cmake_path(GET ARG_SOURCE STEM LAST_ONLY ARG_NAME)
  endif()
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${target}.tilec")
  get_target_property(beside "${target}" RUNTIME_OUTPUT_DIRECTORY)
  if(ARG_EMBED)
    set(folder "${work}")
  elseif(DEFINED ARG_OUTPUT_DIRECTORY)
    set(folder "${ARG_OUTPUT_DIRECTORY}")
  elseif(beside)
    set(folder "${beside}")
  else()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

  set(stem "${work}/${ARG_NAME}")
  set(bundle "${folder}/${ARG_NAME}.tilepack")
  set(outputs "${bundle}" "${stem}.h")
  set(options -o "${bundle}" --header "${stem}.h")
  if(ARG_EMBED)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    set(embedding "${stem}.cpp")
    if("C" IN_LIST languages)
      set(embedding "${stem}.c")
    endif()
    list(APPEND outputs "${embedding}")
    list(APPEND options --embed "${embedding}")
    target_sources("${target}" PRIVATE "${embedding}")
  endif()
  list(TRANSFORM ARG_TARGETS PREPEND --target=)
  list(TRANSFORM ARG_KERNELS PREPEND --kernel=)
  foreach(path IN LISTS ARG_IMPORT_PATHS)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    list(APPEND options -I "${path}")
  endforeach()

  # An output keeps its time when its bytes do not change, so the rule's own
  # target is a stamp. Ninja makes a deleted byproduct again; Make must be told.
  get_target_property(compiler tilec::tile-compile TILEC_LIBRARY)
  set(inputs "${ARG_SOURCE}" "${compiler}")
  string(MAKE_C_IDENTIFIER "${ARG_NAME}" name)
  set(step "${target}-${name}-kernels")
  set(forget "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    foreach(output IN LISTS outputs)
      add_custom_command(OUTPUT "${output}" COMMAND "" COMMENT "")
    endforeach()
    list(APPEND inputs ${outputs})
    set(outputs "")
    # CMake 3.25 adds each depfile to this file's old list, so an import that
    # has been deleted would run the rule at every build.
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f
        "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${step}.dir/compiler_depend.internal")
  endif()
  add_custom_command(OUTPUT "${stem}.stamp" BYPRODUCTS ${outputs}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${work}" "${folder}"
    COMMAND tilec::tile-compile "${ARG_SOURCE}" ${ARG_KERNELS} ${ARG_TARGETS} ${options}
            --stamp "${stem}.stamp" --depfile "${stem}.d"
    ${forget}
    DEPENDS tilec::tile-compile ${inputs} DEPFILE "${stem}.d"
    COMMENT "Compiling kernels for ${ARG_NAME}.tilepack" VERBATIM)

  # A target of its own, so that the program waits for it but is not relinked.
  add_custom_target("${step}" DEPENDS "${stem}.stamp")
  add_dependencies("${target}" "${step}")
  target_include_directories("${target}" PUBLIC "$<BUILD_INTERFACE:${work}>")
  # As properties, since a target cannot mix the two forms of target_link_libraries.
  set_property(TARGET "${target}" APPEND PROPERTY LINK_LIBRARIES tilec::runtime)
  set_property(TARGET "${target}" APPEND PROPERTY INTERFACE_LINK_LIBRARIES tilec::runtime)
endfunction()
