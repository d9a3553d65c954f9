#ifndef TILEC_DIALECT_TILE_FLOATOPS_TD
#define TILEC_DIALECT_TILE_FLOATOPS_TD

// What `arith` and `math` cannot say about floats. These are operations and not
// attributes on upstream's, whose folders would round to nearest regardless.

include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilec/Dialect/Tile/Types.td"

def Tile_Rounding : I32EnumAttr<"Rounding", "how a result is rounded", [
    I32EnumAttrCase<"NearestEven", 0, "nearest_even">,
    I32EnumAttrCase<"Zero", 1, "zero">,
    I32EnumAttrCase<"Down", 2, "down">,
    I32EnumAttrCase<"Up", 3, "up">,
    I32EnumAttrCase<"NearestAway", 4, "nearest_away">,
    I32EnumAttrCase<"Full", 5, "full">,
    I32EnumAttrCase<"Approximate", 6, "approximate">]> {
  let cppNamespace = "::tilec::tile";
}

def Tile_FloatFunction : I32EnumAttr<"FloatFunction", "a function of floats", [
    I32EnumAttrCase<"Add", 0, "add">,
    I32EnumAttrCase<"Sub", 1, "sub">,
    I32EnumAttrCase<"Mul", 2, "mul">,
    I32EnumAttrCase<"Div", 3, "div">,
    I32EnumAttrCase<"Min", 4, "min">,
    I32EnumAttrCase<"Max", 5, "max">,
    I32EnumAttrCase<"MinOrNaN", 6, "min_or_nan">,
    I32EnumAttrCase<"MaxOrNaN", 7, "max_or_nan">,
    I32EnumAttrCase<"Sqrt", 8, "sqrt">,
    I32EnumAttrCase<"Rsqrt", 9, "rsqrt">,
    I32EnumAttrCase<"Exp", 10, "exp">,
    I32EnumAttrCase<"Exp2", 11, "exp2">,
    I32EnumAttrCase<"Tanh", 12, "tanh">]> {
  let cppNamespace = "::tilec::tile";
}

def Tile_FloatDType : StringBasedAttr<CPred<"::tilec::tile::namesFloat($_self)">,
                                      "the name of a float dtype"> {
  let returnType = "::tilec::DType";
  let convertFromStorage = "*::tilec::parseDType($_self.getValue())";
  let constBuilderCall = "$_builder.getStringAttr(::tilec::getName($0))";
}

def Tile_RoundedOp : Op<Tile_Dialect, "rounded", [
    Pure, Elementwise, SameOperandsAndResultType]> {
  let summary = "A function of floats, rounded in an unusual way";
  let description = [{
    | Function | Rounding, besides `nearest_even` |
    |---|---|
    | `add`, `sub`, `mul` | `zero`, `down`, `up` |
    | `div` | `zero`, `down`, `up`, `full`, `approximate` |
    | `sqrt` | `zero`, `down`, `up`, `approximate` |
    | `exp`, `tanh` | `approximate` |

    With `nearest_even` a function is as accurate as upstream's operation.
    `full` and `approximate` allow a target its faster instructions, and `flush`
    turns denormal inputs and results into zeros. Those three need `f32`.

    ```mlir
    %q = tile.rounded div approximate flush %a, %b : tensor<64xf32>
    ```
  }];
  let arguments = (ins Tile_FloatFunction:$function, Tile_Rounding:$rounding,
                       UnitAttr:$flush, Variadic<Tile_Value>:$inputs);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $function $rounding (`flush` $flush^)? $inputs attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_ConvertOp : Op<Tile_Dialect, "convert", [Pure, Elementwise]> {
  let summary = "Converts between any two float dtypes, rounding once";
  let description = [{
    The dtypes are named because some are held as `i8`. A float of 8 bits or
    fewer saturates: an infinity too becomes its largest value. Such a result is
    rounded to `nearest_even`, or for `float8_e8m0fnu` also to `zero` or `up`.

    ```mlir
    %q = tile.convert %x "float32" to "float4_e2m1fn" nearest_even
        : tensor<64xf32> -> tensor<64xi8>
    ```
  }];
  let arguments = (ins Tile_Value:$source, Tile_FloatDType:$from,
                       Tile_FloatDType:$to, Tile_Rounding:$rounding);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $source $from `to` $to $rounding attr-dict `:` type($source) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

#endif // TILEC_DIALECT_TILE_FLOATOPS_TD
