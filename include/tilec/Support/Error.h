#ifndef TILEC_SUPPORT_ERROR_H
#define TILEC_SUPPORT_ERROR_H

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace tilec {

/// What went wrong, finely enough to choose a Python exception class.
enum class ErrorKind : uint8_t {
  Syntax,          ///< Python that a kernel may not contain.
  Type,            ///< Operands of the wrong type or shape in a kernel.
  Value,           ///< A constant with an unusable value in a kernel.
  Recursion,       ///< Helpers nested past the limit.
  Unsupported,     ///< Valid, but not built for this target.
  Internal,        ///< A fault of tilec's own.
  Tool,            ///< The assembler or linker failed.
  Timeout,         ///< The assembler did not finish.
  Argument,        ///< A wrong signature, target, option or launch argument.
  File,            ///< A file could not be read or written.
  Device,          ///< A driver is missing or refused a call.
  Simulation,      ///< The simulator found a fault.
  StaticEval,      ///< Python that a kernel runs while it compiles has failed.
  StaticAssertion, ///< What a kernel asserts while it compiles is false.
};

/// Lines and columns count from 1; columns count characters.
struct SourceLocation {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

struct Error {
  ErrorKind kind;
  /// The cause, with no location and no final newline.
  std::string message;
  std::optional<SourceLocation> location;
  /// What is printed below the message: the source line, a caret, notes.
  std::string details;

  /// `file:line:column: error: message` and the details, for people.
  std::string str() const;
};

/// A value, or the reason that there is none. `Result<>` carries no value.
template <typename T = std::monostate>
class [[nodiscard]] Result {
public:
  Result()
    requires std::is_same_v<T, std::monostate>
  = default;
  template <typename U = T>
    requires std::is_convertible_v<U, T>
  Result(U &&value) : state(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() { return std::get<0>(state); }
  const T &operator*() const { return std::get<0>(state); }
  T *operator->() { return &**this; }
  const T *operator->() const { return &**this; }
  const Error &error() const { return std::get<1>(state); }

private:
  std::variant<T, Error> state;
};

/// What TRY needs of a kind of outcome. The frontend adds those of MLIR's.
namespace outcomes {

template <typename T>
bool hasFailed(const Result<T> &result) {
  return !result;
}
template <typename T>
const Error &getFailure(const Result<T> &result) {
  return result.error();
}
template <typename T>
T takeValue(Result<T> &&result) {
  return std::move(*result);
}

} // namespace outcomes
} // namespace tilec

/// The value of a Result, or else a return of its error.
#define TRY(...)                                                               \
  ({                                                                           \
    auto outcome = (__VA_ARGS__);                                              \
    if (::tilec::outcomes::hasFailed(outcome))                                 \
      return ::tilec::outcomes::getFailure(outcome);                           \
    ::tilec::outcomes::takeValue(std::move(outcome));                          \
  })

#endif // TILEC_SUPPORT_ERROR_H
