# The text of Library/NAME.py becomes the string `NAMESource`.
foreach(name activations permutations philox)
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
  Values/Arithmetic.cpp Values/Builder.cpp Values/Diagnostics.cpp
  Values/Fold.cpp Values/Products.cpp Values/Value.cpp
  Values/Conversions.cpp Values/FloatMode.cpp Values/Power.cpp
  Builtins/Conversions.cpp Builtins/Products.cpp Builtins/Rounding.cpp
  Values/Arrays.cpp
  Builtins/Exchange.cpp Builtins/Objects.cpp Builtins/Sequences.cpp
  Builtins/Subscripts.cpp Builtins/Text.cpp
  Builtins/Arguments.cpp Builtins/Attributes.cpp Builtins/Builtins.cpp
  Builtins/Elementwise.cpp Builtins/Memory.cpp Builtins/Operators.cpp
  Builtins/Python.cpp Builtins/Reductions.cpp Builtins/Shapes.cpp
  Builtins/Access.cpp Builtins/Atomics.cpp Builtins/Combiners.cpp
  Builtins/Printing.cpp Builtins/Subtiles.cpp Builtins/Views.cpp
  Builtins/Library.cpp "${library}"
  Evaluator/Branch.cpp Evaluator/Calls.cpp Evaluator/Expressions.cpp
  Evaluator/Loops.cpp Evaluator/Statements.cpp
  Evaluator/Closures.cpp Evaluator/Contexts.cpp Evaluator/Parameters.cpp
  Evaluator/Range.cpp Evaluator/Static.cpp
  Files/Class.cpp Files/Effects.cpp Files/Enumeration.cpp Files/FileHost.cpp
  Files/Function.cpp Files/Imports.cpp Files/Module.cpp
  Frontend.cpp
  USES TilecArtifact TilecSupport TilecTile)
target_include_directories(TilecFrontend PRIVATE .)
