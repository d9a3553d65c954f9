#include "Triton/Types.h"

#include "Builtins/Text.h"
#include "Triton/Arithmetic.h"
#include "Triton/Descriptors.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

namespace {
struct DTypeRow {
  DType dtype;
  /// In `triton.language`, and as its `name`.
  StringRef attribute;
  StringRef name;
  int fractionBits = 0;
  int exponentBias = 0;
};
} // namespace

constexpr DTypeRow dtypeRows[] = {
    {DType::Bool, "int1", "int1"},
    {DType::Int8, "int8", "int8"},
    {DType::Int16, "int16", "int16"},
    {DType::Int32, "int32", "int32"},
    {DType::Int64, "int64", "int64"},
    {DType::UInt8, "uint8", "uint8"},
    {DType::UInt16, "uint16", "uint16"},
    {DType::UInt32, "uint32", "uint32"},
    {DType::UInt64, "uint64", "uint64"},
    {DType::Float16, "float16", "fp16", 10, 15},
    {DType::BFloat16, "bfloat16", "bf16", 7, 127},
    {DType::Float32, "float32", "fp32", 23, 127},
    {DType::Float64, "float64", "fp64", 52, 1023},
    {DType::Float8E4M3FN, "float8e4nv", "fp8e4nv", 3, 7},
    {DType::Float8E5M2, "float8e5", "fp8e5", 2, 15},
    {DType::Float8E4M3FNUZ, "float8e4b8", "fp8e4b8", 3, 8},
    {DType::Float8E5M2FNUZ, "float8e5b16", "fp8e5b16", 2, 16}};

template <typename Key>
static const DTypeRow *findRow(Key DTypeRow::*field, Key key) {
  const DTypeRow *row = std::ranges::find(dtypeRows, key, field);
  return row == std::end(dtypeRows) ? nullptr : row;
}

std::optional<DType> findDType(StringRef name) {
  const DTypeRow *row = findRow(&DTypeRow::attribute, name);
  return row ? std::optional(row->dtype) : std::nullopt;
}

Value getPointerType(Builder &b, DType pointee) {
  return Named{b.save(TL("pointer_type.") + std::string(getName(pointee)))};
}

std::optional<DType> findPointee(const Value &type) {
  const auto *named = type.as<Named>();
  StringRef name = named ? named->name : "";
  return name.consume_front(TL("pointer_type.")) ? parseDType(name)
                                                 : std::nullopt;
}

FailureOr<Value> getBlockType(Builder &b, const Value &element,
                              ShapeRef shape) {
  if (shape.empty())
    return element;
  return b.makeCompound(Compound::View, {Named{TL("block_type")}, element,
                                         TRY(b.makeShape(shape))});
}

Value getElementType(const Value &type) {
  ArrayRef<Value> block = getFields(type, TL("block_type"));
  return block.empty() ? type : block.front();
}

static FailureOr<Value> getConstantType(Builder &b, const Value &value) {
  return b.makeCompound(Compound::View, {Named{TL("constexpr_type")}, value});
}

FailureOr<Value> findType(Builder &b, const Value &value) {
  if (const auto *tile = value.as<Tile>(); tile && !tile->isLoose)
    return getBlockType(b, tile->dtype, tile->getShape());
  if (std::optional<Pointer> pointer = Pointer::get(value))
    return getBlockType(b, getPointerType(b, pointer->pointee),
                        pointer->getShape());
  if (const Compound *window = value.as(Compound::Window)) {
    Descriptor descriptor = *Descriptor::get(window->items[0]);
    return b.makeCompound(
        Compound::View,
        {Named{TL("pointer_type")},
         TRY(getBlockType(b, descriptor.getDType(), descriptor.block))});
  }
  return isConstant(value) ? getConstantType(b, value) : Value(Undefined());
}

/// What `type.<question>()` gives; nothing if there is no such method.
static std::optional<Value> answer(const Value &type, StringRef question) {
  const auto *dtype = type.as<DType>();
  const DTypeRow *row = dtype ? findRow(&DTypeRow::dtype, *dtype) : nullptr;
  bool isWhole = dtype && !isFloat(*dtype);
  bool isSigned = dtype && isSignedInteger(*dtype);
  if (isWhole &&
      (question == "get_int_max_value" || question == "get_int_min_value")) {
    Integer limit = Integer(1)
                    << (*dtype == DType::Bool ? 1
                                              : getBitWidth(*dtype) - isSigned);
    return makeInteger(question.contains("max") ? limit - 1
                                                : -limit * isSigned);
  }
  if (!question.consume_front("is_"))
    return std::nullopt;
  if (findRow(&DTypeRow::name, question) || question == "fp8e4b15")
    return Tile::getLoose(row && row->name == question);
  std::optional<bool> holds =
      llvm::StringSwitch<std::optional<bool>>(question)
          .Case("bool", dtype && *dtype == DType::Bool)
          .Case("int", isWhole)
          .Case("int_signed", isSigned)
          .Case("int_unsigned", isWhole && !isSigned)
          .Case("floating", dtype && isFloat(*dtype))
          .Case("standard_floating",
                dtype && isFloat(*dtype) && !isRestricted(*dtype))
          .Case("fp8", dtype && isRestricted(*dtype))
          .Case("block", !getFields(type, TL("block_type")).empty())
          .Case("ptr", findPointee(type) ||
                           !getFields(type, TL("pointer_type")).empty())
          .Case("const", false)
          .Default(std::nullopt);
  return holds ? std::optional<Value>(Tile::getLoose(*holds)) : std::nullopt;
}

static Value findDTypeAttribute(DType dtype, StringRef name) {
  const DTypeRow *row = findRow(&DTypeRow::dtype, dtype);
  int bits = dtype == DType::Bool ? 1 : int(getBitWidth(dtype));
  if (name == "primitive_bitwidth" ||
      (name == "int_bitwidth" && !isFloat(dtype)))
    return makeInteger(bits);
  if (name == "itemsize")
    return makeInteger(bits / 8);
  if (name == "name" && row)
    return String{row->name};
  if (name == "fp_mantissa_width" && row && isFloat(dtype))
    return makeInteger(row->fractionBits);
  if (name == "exponent_bias" && row && isFloat(dtype))
    return makeInteger(row->exponentBias);
  return Undefined();
}

FailureOr<Value> findTypeAttribute(Builder &b, const Value &type,
                                   StringRef name) {
  std::optional<DType> pointee = findPointee(type);
  ArrayRef<Value> block = getFields(type, TL("block_type"));
  ArrayRef<Value> window = getFields(type, TL("pointer_type"));
  if (!type.is<DType>() && !pointee && block.empty() && window.empty())
    return Value(Undefined());
  if (std::optional<Value> known = answer(type, name))
    return b.makeCompound(Compound::Method,
                          {Named{"triton.builtins.answer"}, *known});
  if (name == "scalar")
    return getElementType(type);
  if (const auto *dtype = type.as<DType>())
    return findDTypeAttribute(*dtype, name);
  if (name == "element_ty")
    return pointee ? Value(*pointee) : (block.empty() ? window : block).front();
  if (block.empty() || (name != "shape" && name != "numel"))
    return Value(Undefined());
  return name == "shape" ? block[1] : callBuiltin(b, "math.prod", {{block[1]}});
}

static FailureOr<Value> callPointerType(Call &call) {
  if (const auto *dtype = call.get("element_ty").as<DType>())
    return getPointerType(call.b, *dtype);
  return call.reject("element_ty", "the dtype of a number");
}

static FailureOr<Value> callBlockType(Call &call) {
  return getBlockType(call.b, call.get("element_ty"),
                      TRY(call.getShape("shape")));
}

static FailureOr<Value> callDType(Call &call) {
  const auto *name = call.get("name").as<String>();
  if (const DTypeRow *row =
          name ? findRow(&DTypeRow::name, name->text) : nullptr)
    return Value(row->dtype);
  return call.reject("name", "the name of a dtype, such as 'fp32',");
}

static FailureOr<Value> callGetIntDType(Call &call) {
  int64_t bits = TRY(call.getInteger("bitwidth"));
  if (bits == 1)
    return Value(DType::Bool);
  if (!llvm::is_contained({8, 16, 32, 64}, bits))
    return call.reject("bitwidth", "1, 8, 16, 32 or 64");
  return Value(getIntegerDType(bits, TRY(getFlag(call, "signed"))));
}

/// Whether `value` is an instance of the class whose Symbol is `name`; nothing
/// if a kernel cannot tell.
static std::optional<bool> isInstance(const Value &value, StringRef name) {
  const auto *tile = value.as<Tile>();
  const Tile *number = tile && tile->isLoose ? tile : nullptr;
  bool isTensor = (tile && !number) || value.as(Compound::Pointer) ||
                  value.as(Compound::Window);
  bool isPointerType =
      findPointee(value) || !getFields(value, TL("pointer_type")).empty();
  bool isBlockType = !getFields(value, TL("block_type")).empty();
  return llvm::StringSwitch<std::optional<bool>>(name)
      .Case(TL("tensor"), isTensor)
      .Case(TL("constexpr"), !isTensor && isConstant(value))
      .Case(TL("constexpr_type"),
            !getFields(value, TL("constexpr_type")).empty())
      .Case(TL("dtype"), value.is<DType>() || isPointerType || isBlockType)
      .Case(TL("pointer_type"), isPointerType)
      .Case(TL("block_type"), isBlockType)
      .Case(TL("tensor_descriptor"), Descriptor::get(value).has_value())
      .Cases({TL("tuple"), "builtins.tuple", "triton.builtins.list"},
             value.asSequence() != nullptr)
      .Case("builtins.bool", number && number->dtype == DType::Bool)
      .Case("builtins.int", number && !isFloat(number->dtype))
      .Case("builtins.float", number && isFloat(number->dtype))
      .Case("builtins.str", isText(value))
      .Default(std::nullopt);
}

static FailureOr<Value> callIsInstance(Call &call) {
  bool matches = false;
  for (auto [index, type] : llvm::enumerate(call.getItems("classes"))) {
    const Value &value = call.get("object");
    const Compound *instance = value.as(Compound::Instance);
    std::optional<bool> holds;
    if (const auto *named = type.as<Named>())
      holds = isInstance(value, named->name);
    else if (type.is<Object>() && (*type.as<Object>())->asClass())
      holds = instance && isSame(instance->items.front(), type);
    if (!holds)
      return call.reject("classes", "one of Triton's or Python's own", index);
    matches |= *holds;
  }
  return Value(Tile::getLoose(matches));
}

static FailureOr<Value> callHasAttribute(Call &call) {
  const auto *name = call.get("name").as<String>();
  if (!name)
    return call.reject("name", "a constant string");
  Value found = TRY(findAnyAttribute(call.b, call.get("object"), name->text));
  return Value(Tile::getLoose(!found.is<Undefined>()));
}

static FailureOr<Value> callIdentity(Call &call) {
  return call.get(call.nameOf(0));
}

ArrayRef<Builtin> getTypeBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("constexpr"), "value", callIdentity, true},
      {TL("_unwrap_if_constexpr"), "o", callIdentity, true},
      {TL("tuple"), "args, type=None", callIdentity, true},
      {TL("constexpr_type"), "value",
       [](Call &call) { return getConstantType(call.b, call.get("value")); }},
      {TL("dtype"), "name", callDType, true},
      {TL("pointer_type"), "element_ty, address_space=1, const=False",
       callPointerType, true},
      {TL("block_type"), "element_ty, shape", callBlockType},
      {TL("get_int_dtype"), "bitwidth, signed", callGetIntDType, true},
      // A method whose result was known as it was looked up.
      {"triton.builtins.answer", "self, /", callIdentity},
      {"triton.builtins.list", "x=(), /",
       [](Call &call) {
         return callBuiltin(call.b, "builtins.tuple", {{call.get("x")}});
       }},
      {"triton.builtins.isinstance", "object, classes, /", callIsInstance},
      {"triton.builtins.hasattr", "object, name, /", callHasAttribute}};
  return rows;
}

} // namespace tilec::frontend::triton
