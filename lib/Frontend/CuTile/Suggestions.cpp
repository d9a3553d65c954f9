// The cuTile for what people bring from NumPy, PyTorch and Triton.

#include "tilec/Frontend/Suggestions.h"

#include "Builtins/Builtins.h"
#include "tilec/Frontend/Frontend.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tilec::frontend {

namespace {
struct Habit {
  /// Between spaces.
  StringRef names;
  StringRef spelling;
};
} // namespace

/// Each spelling is a function of `tilec`.
constexpr Habit functions[] = {{"absolute fabs", "abs"},
                               {"amax", "max"},
                               {"amin", "min"},
                               {"arctan2", "atan2"},
                               {"cast convert to type", "astype"},
                               {"clamp", "clip"},
                               {"concat concatenate", "cat"},
                               {"div divide true_divide", "truediv"},
                               {"dot", "mma"},
                               {"bmm mm", "matmul"},
                               {"expand", "broadcast_to"},
                               {"fmax", "maximum"},
                               {"fmin", "minimum"},
                               {"multiply", "mul"},
                               {"neg", "negative"},
                               {"num_programs", "num_blocks"},
                               {"power", "pow"},
                               {"program_id", "bid"},
                               {"around nearbyint rint", "round"},
                               {"subtract", "sub"},
                               {"swapaxes trans", "transpose"},
                               {"top_k", "topk"},
                               {"unsqueeze", "expand_dims"}};

constexpr Habit ofModule[] = {{"constexpr", "ct.Constant"},
                              {"jit", "ct.kernel"},
                              {"inf nan pi", "the one of the module math"}};

constexpr Habit ofTile[] = {
    {"T mT t trans", "ct.transpose(t)"},
    {"cast convert to type", "t.astype(dtype)"},
    {"contiguous clone copy detach", "t itself, since a tile is a value"},
    {"flatten ravel", "t.reshape((-1,))"},
    {"mean", "ct.sum(t, axis) / t.shape[axis]"},
    {"numel size", "t.shape"},
    {"squeeze view", "t.reshape(shape)"}};

constexpr Habit ofArray[] = {{"dim", "x.ndim"},
                             {"numel size", "x.shape"},
                             {"stride", "x.strides"},
                             {"T mT t", "ct.load(x, index, shape, order='F')"}};

static StringRef findSpelling(llvm::ArrayRef<Habit> habits, StringRef name) {
  for (const Habit &habit : habits)
    if (llvm::is_contained(llvm::split(habit.names, ' '), name))
      return habit.spelling;
  return "";
}

/// The function of `tilec` that has this name here or elsewhere, if any.
static std::string findFunction(StringRef name) {
  return (findBuiltin(("tilec." + name).str()) ? name
                                               : findSpelling(functions, name))
      .str();
}

/// A function or a dtype that one slip of a finger would turn into `name`.
static std::string findNearName(StringRef name) {
  constexpr size_t shortest = 4;
  std::vector<std::string> known;
  for (const BuiltinInfo &builtin : listBuiltins())
    known.push_back(builtin.name);
  for (DType dtype : getAllDTypes())
    known.emplace_back(getName(dtype));
  for (const std::string &other : known)
    if (name.size() >= shortest &&
        name.edit_distance_insensitive(other, /*AllowReplacements=*/true, 1) <=
            1)
      return other;
  return "";
}

static std::string suggestForModule(StringRef name) {
  if (std::optional<DType> dtype = guessDType(name))
    return "ct." + std::string(getName(*dtype));
  if (StringRef spelling = findSpelling(ofModule, name); !spelling.empty())
    return spelling.str();
  std::string other = findFunction(name);
  if (other.empty())
    other = findNearName(name);
  return other.empty() ? "" : "ct." + other;
}

static std::string suggestForTile(StringRef name) {
  if (StringRef spelling = findSpelling(ofTile, name); !spelling.empty())
    return spelling.str();
  // As in PyTorch's `t.half()`.
  if (std::optional<DType> dtype = guessDType(name))
    return "t.astype(ct." + std::string(getName(*dtype)) + ")";
  std::string function = findFunction(name);
  if (function.empty())
    return "";
  bool isUnary = findBuiltin("tilec." + function)->parameters == "x, /";
  return "ct." + function + (isUnary ? "(t)" : "(t, ...)");
}

std::string suggestAttribute(std::string_view owner, std::string_view name) {
  if (owner == "tilec")
    return suggestForModule(name);
  if (owner == "tilec.Tile")
    return suggestForTile(name);
  return owner == "tilec.Array" ? findSpelling(ofArray, name).str() : "";
}

} // namespace tilec::frontend
