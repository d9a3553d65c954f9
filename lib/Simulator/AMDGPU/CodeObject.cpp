#include "AMDGPU/CodeObject.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

#include <cstring>

using llvm::StringRef;
using llvm::msgpack::DocNode;
using NodeKind = llvm::msgpack::Type;

namespace tilec::sim::amdgpu {

/// Far more than any kernel's arguments take.
constexpr uint64_t maxArgumentBytes = uint64_t{1} << 20;

static Error invalid(const llvm::Twine &reason) {
  return {ErrorKind::Simulation, ("invalid hsaco: " + reason).str()};
}

static llvm::Expected<StringRef> findMetadataNote(StringRef image) {
  auto file = llvm::object::ELF64LEFile::create(image);
  if (!file)
    return file.takeError();
  const auto &header = file->getHeader();
  if (!header.checkMagic() || header.e_machine != llvm::ELF::EM_AMDGPU ||
      header.e_type != llvm::ELF::ET_DYN)
    return llvm::createStringError("not a linked ELF file for AMDGPU");
  auto segments = file->program_headers();
  if (!segments)
    return segments.takeError();

  StringRef found;
  for (const auto &segment : *segments) {
    if (segment.p_type != llvm::ELF::PT_NOTE)
      continue;
    llvm::Error error = llvm::Error::success();
    for (const auto &note : file->notes(segment, error))
      if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA)
        found = note.getDescAsStringRef(4);
    if (error)
      return error;
  }
  return found;
}

// These give an empty value for a member that is missing or of another kind.

static DocNode member(DocNode &map, StringRef key, NodeKind kind) {
  if (map.isEmpty() || !map.isMap())
    return {};
  auto found = map.getMap().find(key);
  return found != map.getMap().end() && found->second.getKind() == kind
             ? found->second
             : DocNode();
}

static uint64_t number(DocNode &map, StringRef key) {
  DocNode node = member(map, key, NodeKind::UInt);
  return node.isEmpty() ? 0 : std::min(node.getUInt(), maxArgumentBytes);
}

static StringRef text(DocNode &map, StringRef key) {
  DocNode node = member(map, key, NodeKind::String);
  return node.isEmpty() ? "" : node.getString();
}

static std::vector<DocNode> list(DocNode &map, StringRef key) {
  DocNode node = member(map, key, NodeKind::Array);
  if (node.isEmpty())
    return {};
  return {node.getArray().begin(), node.getArray().end()};
}

static Result<KernelMetadata> readKernel(DocNode &kernel) {
  KernelMetadata metadata;
  metadata.argumentBytes = number(kernel, ".kernarg_segment_size");
  metadata.maxThreads = number(kernel, ".max_flat_workgroup_size");
  for (DocNode &argument : list(kernel, ".args")) {
    Parameter place{static_cast<uint32_t>(number(argument, ".offset")),
                    static_cast<uint32_t>(number(argument, ".size"))};
    if (place.offset + place.size > metadata.argumentBytes)
      return invalid("an argument lies outside the argument buffer");
    if (StringRef kind = text(argument, ".value_kind");
        kind.starts_with("hidden_"))
      metadata.hidden[kind] = place;
    else
      metadata.parameters.push_back(place);
  }
  return metadata;
}

Result<CodeObject> readCodeObject(StringRef image) {
  llvm::Expected<StringRef> note = findMetadataNote(image);
  if (!note)
    return invalid(toString(note.takeError()));
  llvm::msgpack::Document document;
  if (!document.readFromBlob(*note, /*Multi=*/false))
    return invalid("no readable metadata");

  // As in "amdgcn-amd-amdhsa--gfx942:xnack-".
  StringRef target = text(document.getRoot(), "amdhsa.target");
  CodeObject object{target.split("--").second.split(':').first.str()};
  for (DocNode &kernel : list(document.getRoot(), "amdhsa.kernels"))
    object.kernels[text(kernel, ".name")] = TRY(readKernel(kernel));
  return object;
}

constexpr StringRef axisNames[] = {"x", "y", "z"};

KernelMetadata inferMetadata(const Program &program) {
  uint32_t start = llvm::alignTo(program.parameterBytes(), 8);
  KernelMetadata metadata{program.parameters, {}, start + 256};
  for (uint32_t axis = 0; axis < 3; ++axis) {
    std::string name = axisNames[axis].str();
    metadata.hidden["hidden_block_count_" + name] = {start + (4 * axis), 4};
    metadata.hidden["hidden_group_size_" + name] = {start + 12 + (2 * axis), 2};
  }
  metadata.hidden["hidden_grid_dims"] = {start + 64, 2};
  metadata.hidden["hidden_dynamic_lds_size"] = {start + 120, 4};
  return metadata;
}

void addHiddenArguments(const KernelMetadata &metadata, Launch &launch) {
  launch.arguments.resize(metadata.argumentBytes);
  auto set = [&](const llvm::Twine &kind, uint64_t value) {
    if (auto found = metadata.hidden.find(kind.str());
        found != metadata.hidden.end())
      std::memcpy(launch.arguments.data() + found->second.offset, &value,
                  std::min<size_t>(found->second.size, sizeof(value)));
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    set("hidden_block_count_" + axisNames[axis], launch.grid[axis]);
    set("hidden_group_size_" + axisNames[axis], launch.block[axis]);
  }
  set("hidden_grid_dims", 3);
  set("hidden_dynamic_lds_size", launch.dynamicSharedBytes);
}

} // namespace tilec::sim::amdgpu
