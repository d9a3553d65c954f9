#ifndef TILEC_PYTHON_ARGUMENTS_H
#define TILEC_PYTHON_ARGUMENTS_H

#include "Arrays.h"

#include "tilec/Runtime/Device.h"

namespace tilec::python {

/// How a Python value is read for one parameter.
struct ParameterInfo {
  std::string name;
  bool isConstant = false;
  /// Without one, a number is a bool, an int32 or a float32.
  std::optional<DType> scalarType;
  DType indexType = DType::Int32;
};

struct ParameterList {
  std::string kernel;
  std::vector<ParameterInfo> parameters;
};

/// The arguments of one launch.
struct LaunchArguments {
  /// Raises, naming the argument, if the tuple or list `objects` does not suit
  /// `list`, or if its arrays are not all in one place.
  LaunchArguments(const ParameterList &list, nb::handle objects);

  std::vector<runtime::Argument> values;
  /// Of the arrays; the host if there are none.
  Location location;

private:
  KeepAlive keepAlive;
};

/// Up to three ints; missing axes are 1.
runtime::Grid readGrid(nb::handle object);

/// The vendor's handle, from an int or a stream object of a GPU library.
void *readStream(nb::handle object);

} // namespace tilec::python

#endif // TILEC_PYTHON_ARGUMENTS_H
