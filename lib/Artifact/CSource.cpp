#include "tilec/Artifact/CSource.h"
#include "tilec/Artifact/Parameters.h"

#include <algorithm>
#include <map>
#include <set>

using namespace tilec;

//===----------------------------------------------------------------------===//
// Spelling
//===----------------------------------------------------------------------===//

static bool isDigit(char c) { return c >= '0' && c <= '9'; }
static bool isLower(char c) { return c >= 'a' && c <= 'z'; }
static bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }

static std::string toIdentifier(std::string_view text) {
  std::string name = text.empty() || isDigit(text[0]) ? "n" : "";
  for (char c : text)
    name += isDigit(c) || isLower(c) || isUpper(c) ? c : '_';
  return name;
}

/// An octal escape has three digits, so that a digit may follow. A question
/// mark could start a trigraph.
static std::string toLiteral(std::string_view bytes) {
  std::string text = "\"";
  for (uint8_t c : bytes) {
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?')
      text += char(c);
    else
      text +=
          {'\\', char('0' + c / 64), char('0' + c / 8 % 8), char('0' + c % 8)};
  }
  return text + '"';
}

static std::string getShortName(DType dtype) {
  return dtype == DType::Bool ? "bool" : std::string(getName(dtype));
}

static std::string getEnumerator(DType dtype) {
  std::string name = "TILEC_";
  for (char c : getShortName(dtype))
    name += isLower(c) ? char(c - 'a' + 'A') : c;
  return name;
}

/// Nothing if C has no such type.
static std::optional<std::string> getCType(DType dtype) {
  if (dtype == DType::Float32 || dtype == DType::TFloat32)
    return "float";
  if (dtype == DType::Float64)
    return "double";
  if (isFloat(dtype))
    return std::nullopt;
  return getShortName(dtype) + (isInteger(dtype) ? "_t" : "");
}

/// The dtype in which a number is passed; nothing for another constant.
static std::optional<DType> getDType(const ConstantConstraint &constant) {
  if (std::holds_alternative<bool>(constant.value))
    return DType::Bool;
  if (std::holds_alternative<int64_t>(constant.value))
    return DType::Int64;
  if (std::holds_alternative<uint64_t>(constant.value))
    return DType::UInt64;
  if (std::holds_alternative<double>(constant.value))
    return DType::Float64;
  return std::nullopt;
}

static bool isNone(const ConstantConstraint &constant) {
  return std::holds_alternative<std::monostate>(constant.value);
}

static std::string getTag(const ArrayConstraint &array) {
  if (array.isPointer)
    return getShortName(array.dtype) + "_pointer";
  return getShortName(array.dtype) + "_" + std::to_string(array.axes.size()) +
         "d";
}

/// A word for the type of `parameter`, which tells calling forms apart.
static std::string getTag(const Parameter &parameter) {
  if (const auto *array = parameter.as<ArrayConstraint>())
    return getTag(*array);
  if (const auto *scalar = parameter.as<ScalarConstraint>())
    return getShortName(scalar->dtype);
  if (const auto *list = parameter.as<ListConstraint>())
    return getTag(list->element) + "_list";
  if (const auto *constant = parameter.as<ConstantConstraint>()) {
    std::optional<DType> dtype = getDType(*constant);
    return dtype ? getShortName(*dtype) : isNone(*constant) ? "none" : "text";
  }
  std::string tag = "tuple";
  for (const Parameter &item : parameter.as<TupleConstraint>()->items)
    tag += "_" + getTag(item);
  return tag;
}

namespace {

/// Hands out each identifier once.
class Names {
public:
  std::string claim(const std::string &wanted) {
    std::string name = wanted;
    for (unsigned copy = 2; !taken.insert(name).second; ++copy)
      name = wanted + "_" + std::to_string(copy);
    return name;
  }

private:
  std::set<std::string> taken;
};

//===----------------------------------------------------------------------===//
// One function
//===----------------------------------------------------------------------===//

/// Gathers a function's parameters, and the `tilec_argument` of each.
class FunctionWriter {
public:
  /// The constants of the parameters named in `open` become results.
  FunctionWriter(const Signature &form, const std::set<std::string> &open);

  /// A function that takes `leading` first, and returns `call`, to which the
  /// kernel's name and the arguments are added.
  std::string write(const std::string &name, std::string_view leading,
                    std::string_view call) const;

private:
  void add(const Parameter &parameter, const std::string &stem, bool isOpen);
  void addConstant(const ConstantConstraint &constant, const std::string &stem,
                   bool isOpen);
  /// Returns the name. Its last `_` keeps it from being a keyword or a macro.
  std::string declare(const std::string &type, const std::string &stem);
  void pass(std::string_view kind, const std::string &dtype,
            const std::string &count, const std::string &value);

  const Signature &form;
  Names names;
  std::string parameters, locals, arguments;
  size_t argumentCount = 0;
};

} // namespace

FunctionWriter::FunctionWriter(const Signature &form,
                               const std::set<std::string> &open)
    : form(form) {
  for (const Parameter &parameter : form.parameters)
    add(parameter, toIdentifier(parameter.name), open.contains(parameter.name));
}

std::string FunctionWriter::declare(const std::string &type,
                                    const std::string &stem) {
  std::string name = names.claim(stem) + "_";
  parameters += ",\n    " + type + (type.ends_with('*') ? "" : " ") + name;
  return name;
}

void FunctionWriter::pass(std::string_view kind, const std::string &dtype,
                          const std::string &count, const std::string &value) {
  arguments += "      {TILEC_" + std::string(kind) + ", " + dtype + ", " +
               count + ", " + value + "},\n";
  ++argumentCount;
}

void FunctionWriter::addConstant(const ConstantConstraint &constant,
                                 const std::string &stem, bool isOpen) {
  if (isNone(constant)) {
    std::string local = "none" + std::to_string(argumentCount);
    locals += "  const char *" + local + " = \"None\";\n";
    return pass("CONSTANT", "TILEC_TEXT", "0", "&" + local);
  }
  std::optional<DType> dtype = getDType(constant);
  std::string type = dtype ? *getCType(*dtype) + " " : "const char *";
  std::string enumerator = dtype ? getEnumerator(*dtype) : "TILEC_TEXT";
  if (isOpen)
    return pass("OPEN", enumerator, "0", declare(type + "*", stem));
  pass("CONSTANT", enumerator, "0",
       "&" + declare(dtype ? *getCType(*dtype) : type, stem));
}

void FunctionWriter::add(const Parameter &parameter, const std::string &stem,
                         bool isOpen) {
  const auto *array = parameter.as<ArrayConstraint>();
  if (array && array->isPointer) {
    std::string address =
        declare(getCType(array->dtype).value_or("void") + " *", stem);
    pass("POINTER", getEnumerator(array->dtype),
         declare("size_t", stem + "_count"), address);
  } else if (array) {
    std::string name = declare("tilec_" + getTag(*array), stem);
    std::string local = "array" + std::to_string(argumentCount);
    locals += "  const tilec_array " + local + " = {" + name + ".data, " +
              std::to_string(array->axes.size()) + ", " + name + ".shape, " +
              name + ".strides};\n";
    pass("ARRAY", getEnumerator(array->dtype), "0", "&" + local);
  } else if (const auto *scalar = parameter.as<ScalarConstraint>()) {
    std::string bits =
        "uint" + std::to_string(8 * getByteSize(scalar->dtype)) + "_t";
    pass("SCALAR", getEnumerator(scalar->dtype), "0",
         "&" + declare(getCType(scalar->dtype).value_or(bits), stem));
  } else if (const auto *list = parameter.as<ListConstraint>()) {
    std::string items = declare("const tilec_array *", stem);
    pass("LIST", getEnumerator(list->element.dtype),
         declare("size_t", stem + "_count"), items);
  } else if (const auto *tuple = parameter.as<TupleConstraint>()) {
    pass("TUPLE", "0", std::to_string(tuple->items.size()),
         tuple->className.empty() ? "NULL" : toLiteral(tuple->className));
    for (size_t i = 0; i < tuple->items.size(); ++i)
      add(tuple->items[i], stem + "_" + std::to_string(i), isOpen);
  } else {
    addConstant(*parameter.as<ConstantConstraint>(), stem, isOpen);
  }
}

std::string FunctionWriter::write(const std::string &name,
                                  std::string_view leading,
                                  std::string_view call) const {
  std::string text = "static inline tilec_status " + name + "(\n    ";
  text.append(leading).append(parameters).append(") {\n").append(locals);
  if (argumentCount != 0)
    text += "  const tilec_argument arguments[] = {\n" + arguments + "  };\n";
  text.append("  return ").append(call).append(toLiteral(form.kernel));
  return text + (argumentCount != 0 ? ", arguments, " : ", NULL, ") +
         std::to_string(argumentCount) + ");\n}\n\n";
}

//===----------------------------------------------------------------------===//
// Whole files
//===----------------------------------------------------------------------===//

namespace {
struct Form {
  Signature signature;
  std::set<std::string> tunedParameters;
};
/// The calling forms of one kernel, by their text.
using Forms = std::map<std::string, Form>;
} // namespace

/// The types in which `form` differs from its kernel's other forms.
static std::string getSuffix(const Signature &form, const Forms &all) {
  std::string suffix, last;
  for (size_t i = 0; i < form.parameters.size(); ++i) {
    std::string tag = getTag(form.parameters[i]);
    bool differs = std::ranges::any_of(all, [&](const auto &other) {
      const std::vector<Parameter> &others = other.second.signature.parameters;
      return i >= others.size() || getTag(others[i]) != tag;
    });
    if (differs && tag != std::exchange(last, tag))
      suffix += "_" + tag;
  }
  return suffix;
}

/// With a guard, since the headers of two bundles may both have it.
static std::string defineArrayType(const ArrayConstraint &array) {
  std::string tag = getTag(array);
  return "#ifndef TILEC_HAS_" + tag + "\n#define TILEC_HAS_" + tag +
         "\ntypedef struct tilec_" + tag + " {\n  " +
         getCType(array.dtype).value_or("void") + " *data;\n  int64_t shape[" +
         std::to_string(std::max<size_t>(array.axes.size(), 1)) +
         "];\n  const int64_t *strides; /* In elements; NULL if dense. */\n"
         "} tilec_" +
         tag + ";\n#endif\n\n";
}

static std::string writeFunctions(const std::string &name, const Form &form,
                                  Names &names) {
  std::string text =
      FunctionWriter(form.signature, {})
          .write(name,
                 "tilec_bundle *bundle, tilec_device *device, void *stream, "
                 "tilec_grid grid",
                 "tilec_launch(bundle, device, stream, grid, ");
  if (form.tunedParameters.empty())
    return text;
  return text + "/* Sets the constants that tuning chose. */\n" +
         FunctionWriter(form.signature, form.tunedParameters)
             .write(names.claim(name + "_choose"),
                    "tilec_bundle *bundle, tilec_device *device",
                    "tilec_choose(bundle, device, ");
}

/// Every kernel has one, since a winner may or may not set a hint.
static std::string writeHintGetter(const std::string &name, const Form &form) {
  return "/* Sets `*value` if tuning chose `hint`. */\n" +
         FunctionWriter(form.signature, {})
             .write(name,
                    "tilec_bundle *bundle, tilec_device *device, "
                    "tilec_hint hint, int64_t *value",
                    "tilec_get_hint(bundle, device, hint, value, ");
}

static constexpr std::string_view banner =
    "/* Written by tilec. An edit is lost at the next build. */\n\n";

static std::string getOpenerName(std::string_view bundleName) {
  return toIdentifier(bundleName) + "_open_embedded";
}

static std::string getOpener(std::string_view bundleName) {
  return "tilec_status " + getOpenerName(bundleName) +
         "(tilec_bundle **bundle)";
}

static std::string declareOpener(std::string_view bundleName) {
  return "#ifdef __cplusplus\nextern \"C\"\n#endif\n" + getOpener(bundleName) +
         ";\n\n";
}

std::string tilec::writeCHeader(std::string_view bundleName,
                                std::span<const CompiledVariant> variants) {
  std::map<std::string, Forms> kernels;
  std::set<std::string> types;
  for (const CompiledVariant &compiled : variants) {
    Signature signature = getCallingForm(compiled.variant.signature);
    for (const Parameter *parameter : flatten(signature))
      if (const auto *array = parameter->as<ArrayConstraint>();
          array && !array->isPointer)
        types.insert(defineArrayType(*array));
    Form &form = kernels[signature.kernel][signature.str()];
    form.signature = std::move(signature);
    for (const Parameter &setting : compiled.variant.config)
      if (std::ranges::count(form.signature.parameters, setting.name,
                             &Parameter::name))
        form.tunedParameters.insert(setting.name);
  }

  std::string guard = "TILEC_KERNELS_" + toIdentifier(bundleName);
  std::string text = std::string(banner) + "#ifndef " + guard + "\n#define " +
                     guard + "\n\n#include <tilec/runtime.h>\n\n";
  for (const std::string &type : types)
    text += type;
  text += "/* Defined only in a program that embeds the bundle. */\n" +
          declareOpener(bundleName);
  Names names;
  names.claim(getOpenerName(bundleName));
  std::vector<std::pair<std::string, const Form *>> launchers;
  for (const auto &[kernel, forms] : kernels)
    for (const auto &[key, form] : forms) {
      std::string name =
          names.claim(toIdentifier(std::string(bundleName) + "_" + kernel) +
                      getSuffix(form.signature, forms));
      text += writeFunctions(name, form, names);
      launchers.emplace_back(name, &form);
    }
  // Last, so that none of them takes the name of a launcher.
  for (const auto &[name, form] : launchers)
    text += writeHintGetter(names.claim(name + "_hint"), *form);
  return text + "#endif\n";
}

std::string tilec::writeCEmbedding(std::string_view bundleName,
                                   std::string_view bytes) {
  // A compiler reads a string many times faster than a list of numbers.
  std::string text =
      std::string(banner) +
      "#include <tilec/runtime.h>\n\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n"
      "static const char bytes[] =";
  constexpr size_t bytesPerLine = 256;
  for (size_t at = 0; at < bytes.size(); at += bytesPerLine)
    text += "\n" + toLiteral(bytes.substr(at, bytesPerLine));
  return text + ";\n\n" + declareOpener(bundleName) + getOpener(bundleName) +
         " {\n  return tilec_open_memory(bytes, sizeof(bytes) - 1, bundle);\n"
         "}\n";
}
