#include "tilec/Artifact/Parameters.h"

using namespace tilec;

static void appendFlat(const std::vector<Parameter> &parameters,
                       std::vector<const Parameter *> &flat) {
  for (const Parameter &parameter : parameters) {
    flat.push_back(&parameter);
    if (const auto *tuple = parameter.as<TupleConstraint>())
      appendFlat(tuple->items, flat);
  }
}

std::vector<const Parameter *> tilec::flatten(const Signature &signature) {
  std::vector<const Parameter *> flat;
  flat.reserve(signature.parameters.size());
  appendFlat(signature.parameters, flat);
  return flat;
}

static void loosen(std::vector<Parameter> &parameters);
static void loosen(ScalarConstraint &scalar) { scalar = {scalar.dtype}; }
static void loosen(TupleConstraint &tuple) { loosen(tuple.items); }

static void loosen(ArrayConstraint &array) {
  array = {.dtype = array.dtype,
           .axes = std::vector<AxisConstraint>(array.axes.size()),
           .indexType = array.isPointer ? DType::Int32 : DType::Int64,
           .isPointer = array.isPointer};
}

static void loosen(ListConstraint &list) {
  list = {list.element};
  loosen(list.element);
}

static void loosen(ConstantConstraint &constant) {
  constant = std::visit(
      []<typename T>(const T &) -> ConstantConstraint {
        if constexpr (std::is_arithmetic_v<T> || std::is_empty_v<T>)
          return {T()};
        return {std::string()};
      },
      constant.value);
}

static void loosen(std::vector<Parameter> &parameters) {
  for (Parameter &parameter : parameters)
    std::visit([](auto &each) { loosen(each); }, parameter.constraint);
}

Signature tilec::getCallingForm(Signature signature) {
  loosen(signature.parameters);
  return signature;
}
