#include "Remarks.h"

#include "KernelCopy.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilec::tilegpu;
using llvm::formatv;

namespace tilec::inspect {

// Each of the functions that return text returns none if all is well.

static Value getArray(Operation *access) {
  Value read = tile::getReadArray(access);
  return read ? read : tile::getWrittenArray(access);
}

/// Why runs of `wanted` elements cannot be moved at once, as far as the array
/// is to blame.
static std::string blameArray(Value array, int64_t wanted) {
  auto type = cast<tile::ArrayType>(array.getType());
  std::string name = getArrayName(array);
  int64_t bytes = wanted * tile::getElementBytes(type.getElementType());
  ArrayRef<tile::Quantity> strides = type.getStrides();
  const auto *unit = llvm::find(strides, tile::Quantity::exactly(1));
  if (unit == strides.end())
    return formatv("no stride of {0} is known to be 1. Pass a contiguous "
                   "array, or write ::1 in the signature",
                   name);
  auto blame = [&](const Twine &what, StringRef cure) {
    return formatv("{0} of {1} is not known to be a multiple of {2} bytes. "
                   "{3}, or write @16 in the signature",
                   what.str(), name, bytes, cure)
        .str();
  };
  if (type.getAlign() < bytes)
    return blame("the address", "Align it");
  for (auto [axis, stride] : llvm::enumerate(strides))
    if (&stride != unit && !type.getExtents()[axis].is(1) &&
        !stride.isMultipleOf(wanted))
      return blame("the stride of axis " + Twine(axis), "Pad the rows");
  if (size_t axis = unit - strides.begin();
      !type.getExtents()[axis].isMultipleOf(wanted))
    return blame("the length of axis " + Twine(axis), "Pad that axis");
  return "";
}

static std::string checkAccess(Operation *op) {
  Value tile = getMovedTile(op);
  RegisterLayout layout = getLayout(tile);
  int64_t elementBytes = tile::getElementBytes(tile.getType());
  int64_t wanted = std::min<int64_t>(maxVectorBytes / elementBytes,
                                     layout.registers.getNumInputs());
  int64_t possible = getVector(op).getNumInputs();
  if (possible >= wanted)
    return "";
  std::string reason = blameArray(getArray(op), wanted);
  if (reason.empty())
    reason = isa<tile::LoadOp, tile::StoreOp>(op)
                 ? "the tile is short along the array's unit stride. Make it "
                   "longer there"
                 : "its indices are not known to come in aligned runs that "
                   "the mask does not split. Write them as base + ct.arange, "
                   "and mark the base with ct.assume_divisible_by";
  return formatv("This {0} {1} because {2}.", op->getName().stripDialect(),
                 possible == 1 ? "is scalar"
                               : formatv("moves only {0} bytes at a time",
                                         possible * elementBytes)
                                     .str(),
                 reason);
}

static std::string checkAccessOnCPU(Operation *op) {
  if (getTileType(getMovedTile(op)).getNumElements() == 1)
    return "";
  std::string reason = blameArray(getArray(op), 1);
  return reason.empty() ? reason
                        : formatv("This {0} is scalar because {1}.",
                                  op->getName().stripDialect(), reason);
}

static std::string checkProduct(MmaOp op) {
  auto instructions =
      getTarget(op).getInstructions().getAsRange<InstructionAttr>();
  auto has = [&](auto test) { return llvm::any_of(instructions, test); };
  if (op.getInstruction()) {
    if (op.isAsync() || !has(std::mem_fn(&InstructionAttr::isAsync)))
      return "";
    return "This product does not use wgmma, the fastest instruction. "
           "That needs 64 rows for every 4 warps, and an accumulator "
           "that fits in their registers.";
  }
  Type element = getTileType(op.getLhs()).getElementType();
  std::string text = "This product is made of scalar multiply-adds because ";
  if (has([&](InstructionAttr each) { return each.getLhsType() == element; }) ||
      element.isInteger())
    return text + "its tiles are too small for a tensor instruction. Make "
                  "each side at least 16.";
  return text + "no tensor instruction takes its dtype. Convert the operands "
                "to tfloat32, float16 or bfloat16, if they can bear it.";
}

/// An operand that is written to shared memory in a loop, on a target that
/// could have copied it there.
static std::string checkWrite(WriteOp op) {
  bool feedsProduct = llvm::any_of(
      getAllocation(op.getTarget())->getUsers(), [](Operation *user) {
        return isa<MmaOp>(user) ||
               llvm::any_of(user->getUsers(), llvm::IsaPred<MmaOp>);
      });
  if (!feedsProduct || !getTarget(op).has(Feature::AsyncCopy) ||
      !op->getParentOfType<scf::ForOp>())
    return "";
  return "An operand of this product passes through registers on its way to "
         "shared memory. It is copied in the background if it goes straight "
         "from an aligned load with zero padding, with no conversion.";
}

static std::string checkConversion(ConvertOp op) {
  if (!op.getScratch() || !op->getParentOfType<scf::ForOp>())
    return "";
  return formatv("In each iteration, a tile of {0} elements changes its layout "
                 "through shared memory. Move transpositions and reductions "
                 "out of the loop where you can.",
                 op.getType().getNumElements());
}

std::vector<Remark> findRemarks(tile::KernelOp kernel,
                                const Artifact &artifact) {
  std::vector<Remark> remarks;
  if (artifact.spillBytes > 0)
    remarks.push_back(
        {kernel, formatv("Each thread spills {0} bytes of its registers. Use "
                         "smaller tiles, a larger num_worker_warps or a "
                         "smaller occupancy.",
                         artifact.spillBytes.value_or(0))});
  bool isGPU = getTarget(kernel) != nullptr;
  kernel.walk([&](Operation *op) {
    std::string text =
        TypeSwitch<Operation *, std::string>(op)
            .Case<tile::LoadOp, tile::StoreOp, tile::GatherOp, tile::ScatterOp>(
                isGPU ? checkAccess : checkAccessOnCPU)
            .Case(checkProduct)
            .Case(checkWrite)
            .Case(checkConversion)
            .Default(std::string());
    // Pipelining copies operations.
    if (!text.empty() && llvm::none_of(remarks, [&](const Remark &known) {
          return known.op->getLoc() == op->getLoc() && known.text == text;
        }))
      remarks.push_back({op, std::move(text)});
  });
  return remarks;
}

} // namespace tilec::inspect
