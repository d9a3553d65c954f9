#include "BundleFormat.h"
#include "tilec/Artifact/Bundle.h"
#include "tilec/Support/Bytes.h"

#include <algorithm>
#include <set>

#include <sys/stat.h>

using namespace tilec;

// No mutation of a fuzzer's would get past a checksum.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
static constexpr bool testsChecksums = false;
#else
static constexpr bool testsChecksums = true;
#endif

bool Variant::isTuned(const Parameter &parameter) const {
  return std::ranges::count(config, parameter.name, &Parameter::name) != 0;
}

struct Bundle::Description {
  BundlePart artifact;
  BundlePart llvmIR;
  Variant variant;
};

Result<Bundle> Bundle::open(const std::string &path) {
  Bundle bundle;
  bundle.name = "the bundle '" + path + "'";
  bundle.file = openWithoutWaiting(path);
  struct stat status;
  if (!bundle.file || fstat(bundle.file.get(), &status) != 0)
    return makeSystemError("cannot read " + bundle.name);
  if (!S_ISREG(status.st_mode))
    return Error{ErrorKind::File, bundle.name + " is not a regular file"};
  bundle.fileSize = status.st_size;
  TRY(bundle.readIndex());
  return bundle;
}

Result<Bundle> Bundle::view(std::string_view bytes) {
  Bundle bundle;
  bundle.name = "the bundle";
  bundle.memory = bytes;
  bundle.fileSize = bytes.size();
  TRY(bundle.readIndex());
  return bundle;
}

Error Bundle::reportDamage(const std::string &how) const {
  return {ErrorKind::File, name + " is damaged: " + how};
}

Result<std::string> Bundle::readBytes(uint64_t offset, uint64_t size) const {
  if (offset > fileSize || size > fileSize - offset)
    return reportDamage("a part lies past its end");
  if (!file)
    return std::string(memory.substr(offset, size));
  if (std::optional<std::string> bytes = file.readAt(offset, size))
    return std::move(*bytes);
  return makeSystemError("cannot read " + name);
}

Result<std::string> Bundle::readPart(const BundlePart &part) const {
  Result<std::string> bytes = readBytes(part.offset, part.size);
  if (testsChecksums && bytes && hashBytes(*bytes) != part.checksum)
    return reportDamage("the " + std::to_string(part.size) + " bytes at " +
                        std::to_string(part.offset) +
                        " do not match their checksum");
  return bytes;
}

Result<> Bundle::readIndex() {
  auto refuse = [&](const std::string &why) {
    return Error{ErrorKind::File, name + why};
  };
  std::string start =
      TRY(readBytes(0, std::min<uint64_t>(fileSize, sizeof(BundleHeader))));
  std::string_view magic(BundleHeader::expected.begin(),
                         BundleHeader::expected.end());
  if (!magic.starts_with(start.substr(0, magic.size())))
    return refuse(" is not in the format of a .tilepack");
  if (start.size() < sizeof(BundleHeader))
    return refuse(" is cut short, within its header");

  auto header = ByteReader(start).read<BundleHeader>();
  if (header.version == 0)
    return reportDamage("its format is 0");
  if (header.version > BundleHeader::newestVersion)
    return refuse(" has format " + std::to_string(header.version) +
                  ", and needs a newer tilec: this one reads up to format " +
                  std::to_string(BundleHeader::newestVersion));
  if (header.fileSize != fileSize)
    return refuse(
        (fileSize < header.fileSize ? " is cut short" : " is too long") +
        (": it has " + std::to_string(fileSize) + " bytes, not ") +
        std::to_string(header.fileSize));

  std::string rows = TRY(readPart(header.index));
  if (rows.size() % sizeof(BundleIndexRow) != 0)
    return reportDamage("its index ends within a row");
  index = std::move(rows);
  return {};
}

size_t Bundle::size() const { return index.size() / sizeof(BundleIndexRow); }

static BundleIndexRow getRow(const std::string &index, size_t number) {
  BundleIndexRow row;
  std::memcpy(&row, &index[number * sizeof(row)], sizeof(row));
  return row;
}

std::vector<size_t>
Bundle::find(std::string_view kernel,
             std::optional<std::string_view> constants) const {
  uint32_t kernelDigest = BundleIndexRow::digest(kernel);
  uint32_t constantsDigest = BundleIndexRow::digest(constants.value_or(""));
  std::vector<size_t> numbers;
  for (size_t number = 0; number < size(); ++number)
    if (BundleIndexRow row = getRow(index, number);
        row.kernelDigest == kernelDigest &&
        (!constants || row.constantsDigest == constantsDigest))
      numbers.push_back(number);
  return numbers;
}

static std::vector<int64_t> readExtents(ByteReader &in) {
  std::vector<int64_t> extents;
  for (auto count = in.read<uint64_t>(); count != 0 && in.isGood(); --count)
    extents.push_back(in.read<int64_t>());
  return extents;
}

Result<Bundle::Description> Bundle::readDescription(size_t number) const {
  std::string bytes = TRY(readPart(getRow(index, number).description));
  ByteReader in(bytes);
  Description description{in.read<BundlePart>(), in.read<BundlePart>()};
  Variant &variant = description.variant;
  std::string kernel(in.readString());
  Result<Signature> signature =
      Signature::parse(std::move(kernel), in.readString());
  variant.target = in.readString();
  Result<Signature> config = Signature::parse("", in.readString());
  for (auto count = in.read<uint64_t>(); count != 0 && in.isGood(); --count)
    variant.shapes.push_back(readExtents(in));

  if (!in.isComplete() || !signature || !config)
    return reportDamage("variant " + std::to_string(number) +
                        " has no valid description");
  variant.signature = std::move(*signature);
  variant.config = std::move(config->parameters);
  return description;
}

Result<Variant> Bundle::describe(size_t number) const {
  Description description = TRY(readDescription(number));
  return std::move(description.variant);
}

Result<CompiledVariant> Bundle::read(size_t number, bool withLLVMIR) const {
  Description description = TRY(readDescription(number));
  Result<std::string> code = readPart(description.artifact);
  Result<std::string> llvmIR =
      withLLVMIR ? readPart(description.llvmIR) : std::string();
  if (!code || !llvmIR)
    return (code ? llvmIR : code).error();
  Result<Artifact> artifact = Artifact::deserialize(*code);
  if (!artifact)
    return reportDamage("variant " + std::to_string(number) +
                        " has no valid code");
  artifact->signature = description.variant.signature;
  return CompiledVariant{std::move(description.variant), std::move(*artifact),
                         std::move(*llvmIR)};
}

Result<std::vector<std::string>> Bundle::listKernels() const {
  std::set<std::string> kernels;
  for (size_t number = 0; number < size(); ++number) {
    Variant variant = TRY(describe(number));
    kernels.insert(variant.signature.kernel);
  }
  return std::vector(kernels.begin(), kernels.end());
}

Result<> Bundle::verify() const {
  for (size_t number = 0; number < size(); ++number)
    TRY(read(number, true));
  return {};
}
