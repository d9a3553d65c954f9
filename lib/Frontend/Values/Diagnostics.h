#ifndef TILEC_LIB_FRONTEND_VALUES_DIAGNOSTICS_H
#define TILEC_LIB_FRONTEND_VALUES_DIAGNOSTICS_H

#include "Values/Value.h"
#include "tilec/Support/Error.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/SaveAndRestore.h"

// For TRY.
namespace tilec::outcomes {

inline bool hasFailed(llvm::LogicalResult result) {
  return llvm::failed(result);
}
inline llvm::LogicalResult getFailure(llvm::LogicalResult result) {
  return result;
}
inline void takeValue(llvm::LogicalResult) {}
template <typename T>
T takeValue(llvm::FailureOr<T> &&result) {
  return std::move(*result);
}

} // namespace tilec::outcomes

namespace tilec::frontend {

using llvm::FailureOr;
using llvm::LogicalResult;

struct Place {
  const Source *source = nullptr;
  Span span;
};

/// Knows what is being evaluated, and holds the error that ends the evaluation.
/// Whoever returns failure has called `fail`, or passes a failure on.
class Diagnostics {
public:
  /// Moves to `span` of the current source until the result is destroyed.
  [[nodiscard]] llvm::SaveAndRestore<Span> at(Span span) {
    return {place.span, span};
  }

  /// Reports an error at the current place. `format` is for llvm::formatv,
  /// and values, dtypes and shapes among `arguments` are described.
  template <typename... Ts>
  [[gnu::noinline, gnu::cold]] LogicalResult
  fail(ErrorKind kind, const char *format, const Ts &...arguments) {
    return fail({kind, llvm::formatv(format, toText(arguments)...)});
  }
  /// The same for an error from the host, which may have a place of its own.
  LogicalResult fail(Error cause);

  /// Adds a line below the error that was just reported.
  template <typename... Ts>
  [[gnu::noinline, gnu::cold]] LogicalResult note(const char *format,
                                                  const Ts &...arguments) {
    return addNote(nullptr, llvm::formatv(format, toText(arguments)...));
  }
  /// The same, for a line that starts with the current place.
  LogicalResult noteHere(const std::string &message) {
    return addNote(&place, message);
  }

  const Error &getError() const { return *error; }

  Place place;

private:
  template <typename T>
  static auto toText(const T &argument) {
    if constexpr (std::is_same_v<T, DType>)
      return std::string(getName(argument));
    else if constexpr (std::is_same_v<T, Operator>)
      return getSpelling(argument);
    else if constexpr (std::is_same_v<T, Integer>)
      return describe(Number(argument));
    else if constexpr (std::is_arithmetic_v<T> ||
                       std::is_convertible_v<T, llvm::StringRef>)
      return argument;
    else
      return describe(argument);
  }

  LogicalResult addNote(const Place *where, const std::string &message);

  std::optional<Error> error;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_DIAGNOSTICS_H
