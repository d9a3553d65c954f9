#include "CodeObject.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

using namespace llvm;

/// The MessagePack document in the image's notes; empty if there is none.
static StringRef findMetadata(StringRef image) {
  auto file = expectedToOptional(object::ELF64LEFile::create(image));
  auto segments =
      file ? expectedToOptional(file->program_headers()) : std::nullopt;
  StringRef metadata;
  for (const auto &segment : segments.value_or(object::ELF64LE::PhdrRange())) {
    if (segment.p_type != ELF::PT_NOTE)
      continue;
    Error error = Error::success();
    for (const auto &note : file->notes(segment, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        metadata = note.getDescAsStringRef(segment.p_align);
    consumeError(std::move(error));
  }
  return metadata;
}

void tilec::readCodeObjectUsage(Artifact &hsaco) {
  msgpack::Document document;
  if (!document.readFromBlob(findMetadata(hsaco.image), /*Multi=*/false))
    return;
  msgpack::MapDocNode &kernel = document.getRoot()
                                    .getMap(/*Convert=*/true)["amdhsa.kernels"]
                                    .getArray(/*Convert=*/true)[0]
                                    .getMap(/*Convert=*/true);
  auto read = [&](StringRef field, uint32_t scale) -> std::optional<uint32_t> {
    msgpack::DocNode &node = kernel[field];
    if (node.isEmpty() || node.getKind() != msgpack::Type::UInt)
      return std::nullopt;
    return node.getUInt() * scale;
  };
  // The count includes accumulation registers. Scalar registers spill into
  // lanes of vector ones, so only those reach memory.
  hsaco.registers = read(".vgpr_count", 1);
  hsaco.spillBytes = read(".vgpr_spill_count", 4);
}
