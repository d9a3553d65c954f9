#include "Tensors.h"

#include "tilec/Support/Library.h"

using namespace tilec;
using namespace tilec::python;

namespace {
/// `at::Tensor`.
struct Tensor {
  const void *implementation;
};

struct LibTorch {
  /// Null if this version of PyTorch lacks a function.
  static const LibTorch *open();

  // Of the stable C interface, which gives 0 for success.
  int32_t (*getStorageOffset)(const Tensor *, int64_t *);
  int32_t (*getStorageBytes)(const Tensor *, int64_t *);

  bool (*isNegated)(const Tensor &);
  bool (*isInference)(const Tensor &);
  bool (*requiresGrad)(const void *implementation);
  bool (*isGradEnabled)();
  void (*bumpVersion)(const Tensor &);

  /// The globals of torch.autograd.forward_ad, and its level when it is off.
  PyObject *forwardMode;
  PyObject *levelName;
  PyObject *noLevel;
};
} // namespace

const LibTorch *LibTorch::open() {
  Result<Library> library = Library::open("PyTorch", {"libtorch_cpu.so"});
  if (!library)
    return nullptr;
  LibTorch torch{};
  library->bind(torch.getStorageOffset, "aoti_torch_get_storage_offset");
  library->bind(torch.getStorageBytes, "aoti_torch_get_storage_size");
  library->bind(torch.isNegated, "_ZN2at6native6is_negERKNS_6TensorE");
  library->bind(torch.isInference, "_ZN2at6native12is_inferenceERKNS_6TensorE");
  library->bind(torch.requiresGrad, "_ZNK3c1010TensorImpl13requires_gradEv");
  library->bind(torch.isGradEnabled, "_ZN3c108GradMode10is_enabledEv");
  library->bind(torch.bumpVersion,
                "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE");
  if (!library->checkBound({}))
    return nullptr;
  nb::object globals = getHelper("_tensors", "forward_ad").attr("__dict__");
  torch.forwardMode = globals.release().ptr();
  torch.levelName = PyUnicode_InternFromString("_current_level");
  torch.noLevel = PyLong_FromLong(-1);
  return new LibTorch(torch);
}

/// The GIL is its lock.
static const LibTorch *torch = nullptr;

static const Tensor &getTensor(nb::handle object, TensorType type) {
  return *reinterpret_cast<const Tensor *>(
      reinterpret_cast<const char *>(object.ptr()) + type.offset);
}

TensorType TensorType::of(nb::handle tensor) {
  nb::object address = getHelper("_tensors", "find_implementation")(tensor);
  if (!torch)
    torch = LibTorch::open();
  if (!torch || address.is_none())
    return {};
  // It comes first, but in some versions after a flag.
  for (size_t offset : {sizeof(PyObject), sizeof(PyObject) + sizeof(void *)})
    if (getTensor(tensor, {offset}).implementation ==
        PyLong_AsVoidPtr(address.ptr()))
      return {offset};
  return {};
}

static bool isPlainlySound(const Tensor &tensor,
                           const runtime::ArrayArgument &array) {
  int64_t last = 0, bytes = 0;
  if (torch->getStorageOffset(&tensor, &last) != 0 ||
      torch->getStorageBytes(&tensor, &bytes) != 0)
    return false;
  int64_t size = getByteSize(array.dtype);
  bool hasMemory = reinterpret_cast<intptr_t>(array.data) != last * size;
  for (unsigned axis = 0; axis < array.rank; ++axis)
    last += (array.shape[axis] - 1) * array.strides[axis];
  return ((hasMemory && last * size < bytes) || array.empty()) &&
         !torch->isNegated(tensor) &&
         PyDict_GetItemWithError(torch->forwardMode, torch->levelName) ==
             torch->noLevel;
}

void python::checkTensor(nb::handle tensor, TensorType type,
                         const runtime::ArrayArgument *array) {
  if (!type.offset || !array ||
      !isPlainlySound(getTensor(tensor, type), *array))
    getHelper("_tensors", "check")(tensor);
}

Reach python::findStorage(nb::handle object, TensorType type,
                          const runtime::ArrayArgument &array) {
  const Tensor &tensor = getTensor(object, type);
  int64_t offset = 0, bytes = 0;
  if (!type.offset || torch->getStorageOffset(&tensor, &offset) != 0 ||
      torch->getStorageBytes(&tensor, &bytes) != 0) {
    nb::object found = getHelper("_tensors", "measure_storage")(object);
    offset = nb::cast<int64_t>(found[0]);
    bytes = nb::cast<int64_t>(found[1]);
  }
  uintptr_t begin = reinterpret_cast<uintptr_t>(array.data) -
                    offset * getByteSize(array.dtype);
  return {begin, begin + bytes};
}

void python::noteWrite(nb::handle object, TensorType type) {
  const Tensor &tensor = getTensor(object, type);
  if (!type.offset ||
      (torch->requiresGrad(tensor.implementation) && torch->isGradEnabled())) {
    // What has interrupted the launch is yet to be raised.
    nb::error_scope pending;
    getHelper("_tensors", "note_write")(object);
  } else if (!torch->isInference(tensor)) {
    torch->bumpVersion(tensor);
  }
}
