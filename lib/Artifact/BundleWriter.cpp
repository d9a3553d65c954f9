#include "BundleFormat.h"
#include "tilec/Artifact/Bundle.h"
#include "tilec/Artifact/Parameters.h"
#include "tilec/Support/Bytes.h"

#include <map>

using namespace tilec;

namespace {
/// The file so far, with room for its header.
class PartWriter {
public:
  BundlePart add(std::string_view part) {
    uint64_t checksum = hashBytes(part);
    BundlePart &stored = byChecksum[checksum];
    if (!stored.offset ||
        bytes.compare(stored.offset, stored.size, part) != 0) {
      stored = {bytes.size(), part.size(), checksum};
      bytes += part;
    }
    return stored;
  }

  std::string bytes = std::string(sizeof(BundleHeader), '\0');

private:
  std::map<uint64_t, BundlePart> byChecksum;
};
} // namespace

static std::string listConstants(const Signature &signature) {
  std::string text;
  for (const Parameter *parameter : flatten(signature))
    if (parameter->as<ConstantConstraint>())
      text += Parameter{parameter->constraint}.str() + ",";
  return text;
}

static std::string describe(const Variant &variant, BundlePart artifact,
                            BundlePart llvmIR) {
  ByteWriter out;
  out.write(artifact);
  out.write(llvmIR);
  out.writeString(variant.signature.kernel);
  out.writeString(variant.signature.parametersStr());
  out.writeString(variant.target);
  out.writeString(Signature{"", variant.config}.parametersStr());
  out.write(uint64_t(variant.shapes.size()));
  for (const std::vector<int64_t> &extents : variant.shapes) {
    out.write(uint64_t(extents.size()));
    for (int64_t extent : extents)
      out.write(extent);
  }
  return std::move(out.bytes);
}

std::string tilec::writeBundle(std::span<const CompiledVariant> variants) {
  PartWriter file;
  ByteWriter index;
  for (const auto &[variant, artifact, llvmIR] : variants) {
    // Many signatures can give the same code.
    Artifact bare = artifact;
    bare.signature = {};
    BundlePart code = file.add(bare.serialize());
    BundlePart text = file.add(llvmIR);
    index.write(
        BundleIndexRow{BundleIndexRow::digest(variant.signature.kernel),
                       BundleIndexRow::digest(listConstants(variant.signature)),
                       file.add(describe(variant, code, text))});
  }
  BundlePart indexPart = file.add(index.bytes);
  BundleHeader header{BundleHeader::expected, BundleHeader::newestVersion,
                      file.bytes.size(), indexPart};
  std::memcpy(file.bytes.data(), &header, sizeof(header));
  return std::move(file.bytes);
}
