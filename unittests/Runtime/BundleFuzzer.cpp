// A libFuzzer target for reading a bundle and choosing among its variants. The
// reader tests no checksum in this build, so every field is reached.

#include "TestArrays.h"
#include "TestBundles.h"

#include "tilec/Artifact/CSource.h"

#include <cstdlib>
#include <cstring>

using namespace tilec;
using namespace tilec::runtime;

static void require(bool condition) {
  if (!condition)
    std::abort();
}

static void launch(LoadedBundle &bundle, Device &device,
                   std::span<const size_t> open) {
  Argument array = makeArray(DType::Float32, 4096, {64}, {1});
  std::vector<Argument> arguments = {
      array, ConstantConstraint{int64_t(8)}, TupleArgument{1},
      ListArgument{{makeArray(DType::Int8, 8192, {2, 2}, {2, 1})}}};
  if (auto chosen = bundle.select(device, "k", arguments, open))
    require(bool(chosen->function->launch({1, 1, 1}, arguments)));
}

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Result<Bundle> bundle =
      Bundle::view({reinterpret_cast<const char *>(data), size});
  // Rows may all refer to one large part, which would only waste time.
  if (!bundle || bundle->size() > 100)
    return 0;
  std::vector<CompiledVariant> variants;
  for (size_t number = 0; number < bundle->size(); ++number)
    if (Result<CompiledVariant> read = bundle->read(number, true))
      variants.push_back(std::move(*read));
  require(bool(bundle->verify()) == (variants.size() == bundle->size()));
  writeCHeader("app", variants);

  std::string rewritten = writeBundle(variants);
  Result<Bundle> copy = Bundle::view(rewritten);
  for (size_t number = 0; number < variants.size(); ++number)
    require(copy->read(number, false)->variant == variants[number].variant);

  IdleDevice device;
  LoadedBundle loaded(std::move(*bundle));
  launch(loaded, device, {});
  launch(loaded, device, std::array<size_t, 1>{1});
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

/// Starts some inputs afresh from a bundle that is nearly all descriptions, and
/// keeps the header's record of the size right in most.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  static const std::string small = writeBundle(std::vector{
      makeVariant("a", "k(float32[::1]@16, 8, (list[int8[:,:]],))", "old"),
      makeVariant("b", "k(x=float32[%2:], 4, (list[int8[:,:]],))", "new",
                  {{9}}),
      makeVariant("c", "k(x=float32[%2:], 8, (list[int8[:,:]],))", "new",
                  {{1}})});
  if (seed % 16 == 0 && small.size() <= maxSize)
    size = small.copy(reinterpret_cast<char *>(data), small.size());
  size = LLVMFuzzerMutate(data, size, maxSize);
  constexpr size_t sizeOffset = 16;
  if (seed % 16 != 1 && size >= sizeOffset + sizeof(size))
    std::memcpy(data + sizeOffset, &size, sizeof(size));
  return size;
}

// NOLINTEND(readability-identifier-naming)
