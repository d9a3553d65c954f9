# The text of Library/NAME.py becomes the string `NAMESource`.
foreach(name activations libdevice permutations philox standard)
  file(READ Library/${name}.py text)
  string(APPEND definitions "extern const char *const ${name}Source = R\"py(${text})py\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Library/${name}.py)
endforeach()
set(library "${CMAKE_CURRENT_BINARY_DIR}/LibrarySources.cpp")
file(CONFIGURE OUTPUT "${library}" CONTENT "namespace tilec::frontend {\n@definitions@}\n" @ONLY)
set_source_files_properties("${library}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Each folder uses only those above it.
tilec_add_layer(TilecFrontend MLIR
  Limits.cpp
  Syntax/Lexer.cpp Syntax/ParseExpr.cpp Syntax/ParseLiteral.cpp
  Syntax/ParseScope.cpp
  Syntax/ParseStmt.cpp Syntax/Parser.cpp Syntax/Source.cpp
  Values/Arithmetic.cpp Values/Arrays.cpp Values/Builder.cpp Values/Conversions.cpp
  Values/Diagnostics.cpp Values/Elements.cpp Values/FloatMode.cpp Values/Fold.cpp Values/Power.cpp
  Values/Products.cpp Values/Value.cpp
  Builtins/Arguments.cpp Builtins/Attributes.cpp Builtins/Builtins.cpp Builtins/Combiners.cpp
  Builtins/Exchange.cpp Builtins/Library.cpp Builtins/Objects.cpp Builtins/Operators.cpp Builtins/Python.cpp
  Builtins/Sequences.cpp Builtins/Subscripts.cpp Builtins/Text.cpp

  CuTile/Access.cpp CuTile/Atomics.cpp CuTile/Conversions.cpp CuTile/Elementwise.cpp
  CuTile/Library.cpp CuTile/Memory.cpp CuTile/Printing.cpp CuTile/Products.cpp
  CuTile/Reductions.cpp CuTile/Rounding.cpp CuTile/Rules.cpp CuTile/Shapes.cpp CuTile/Subtiles.cpp
  CuTile/Pointers.cpp CuTile/Suggestions.cpp CuTile/Views.cpp "${library}"

  Triton/Arguments.cpp Triton/Arithmetic.cpp Triton/Assembly.cpp Triton/Atomics.cpp
  Triton/Descriptors.cpp Triton/Elementwise.cpp Triton/Functionals.cpp Triton/Libdevice.cpp
  Triton/Math.cpp Triton/Memory.cpp Triton/Pointers.cpp Triton/Products.cpp Triton/Program.cpp
  Triton/Random.cpp Triton/Reductions.cpp Triton/Rules.cpp Triton/Shapes.cpp Triton/Types.cpp

  Evaluator/Branch.cpp Evaluator/Calls.cpp Evaluator/Expressions.cpp
  Evaluator/Loops.cpp Evaluator/Statements.cpp
  Evaluator/Closures.cpp Evaluator/Contexts.cpp Evaluator/Parameters.cpp
  Evaluator/Range.cpp Evaluator/Static.cpp
  Files/Class.cpp Files/Effects.cpp Files/Enumeration.cpp Files/FileHost.cpp
  Files/Function.cpp Files/Imports.cpp Files/Module.cpp
  Frontend.cpp
  USES TilecArtifact TilecSupport TilecTile)
target_include_directories(TilecFrontend PRIVATE .)
