#ifndef TILEC_LIB_CAPI_ARGUMENTS_H
#define TILEC_LIB_CAPI_ARGUMENTS_H

#include "tilec/Runtime/Device.h"
#include "tilec/runtime.h"

#include <memory_resource>

/// Between the structures of the C interface and those of the runtime. A caller
/// may have put anything in the fields that are not pointers.
namespace tilec::capi {

class CallArguments {
  /// Holds `values` for most kernels. They are too large for malloc's quickest
  /// path.
  alignas(runtime::Argument) std::byte space[16 * sizeof(runtime::Argument)];
  std::pmr::monotonic_buffer_resource memory{space, sizeof(space)};

public:
  Result<> read(std::string_view kernel, const tilec_argument *given,
                size_t count);

  /// One for each of the caller's.
  std::pmr::vector<runtime::Argument> values{&memory};
  /// The indices of those of the kind TILEC_OPEN.
  std::vector<size_t> open;

private:
  Result<> append(const tilec_argument &given);
};

/// Sets the variable of the open argument `place`, unless that has another
/// type. `text` spells `value`, and must outlive the variable's use.
bool storeConstant(const ConstantConstraint &value, const char *text,
                   const tilec_argument &place);

Result<runtime::Grid> readGrid(const tilec_grid &grid);

inline Error refuse(std::string why) {
  return {ErrorKind::Argument, std::move(why)};
}

} // namespace tilec::capi

#endif // TILEC_LIB_CAPI_ARGUMENTS_H
