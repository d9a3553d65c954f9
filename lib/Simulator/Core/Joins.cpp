// Post-dominators by the iteration of Cooper, Harvey and Kennedy, "A Simple,
// Fast Dominance Algorithm", on the reversed graph of instructions.

#include "Core/Program.h"

#include "llvm/ADT/STLExtras.h"

namespace tilec::sim {

using Nodes = llvm::SmallVector<uint32_t, 2>;
constexpr uint32_t unknown = ~0U;

/// Node `code.size()` stands for having exited.
static Nodes successors(const std::vector<Instruction> &code, uint32_t node) {
  const Instruction &inst = code[node];
  Nodes result;
  if (inst.flow == Flow::Branch)
    result.push_back(inst.target);
  // Lanes that leave by a guarded exit are not waited for.
  if (inst.flow == Flow::Next || inst.isGuarded())
    result.push_back(node + 1);
  else if (inst.flow == Flow::Exit)
    result.push_back(code.size());
  return result;
}

/// The nodes that can exit, in post-order of a search backwards from the exit.
static std::vector<uint32_t>
backwardPostOrder(const std::vector<Instruction> &code) {
  std::vector<Nodes> unvisited(code.size() + 1);
  for (uint32_t node = 0; node < code.size(); ++node)
    for (uint32_t next : successors(code, node))
      unvisited[next].push_back(node);

  std::vector<uint32_t> order;
  std::vector<uint32_t> stack(1, code.size());
  std::vector<bool> seen(code.size());
  while (!stack.empty()) {
    if (unvisited[stack.back()].empty()) {
      order.push_back(stack.back());
      stack.pop_back();
    } else if (uint32_t node = unvisited[stack.back()].pop_back_val();
               !seen[node]) {
      seen[node] = true;
      stack.push_back(node);
    }
  }
  return order;
}

void findJoins(std::vector<Instruction> &code) {
  uint32_t exit = code.size();
  std::vector<uint32_t> order = backwardPostOrder(code);
  std::vector<uint32_t> rank(exit + 1);
  for (auto [position, node] : llvm::enumerate(order))
    rank[node] = position;

  std::vector<uint32_t> parent(exit + 1, unknown);
  parent[exit] = exit;
  auto commonAncestor = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      uint32_t &lower = rank[a] < rank[b] ? a : b;
      lower = parent[lower];
    }
    return a;
  };

  order.pop_back();
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t node : llvm::reverse(order)) {
      uint32_t found = unknown;
      for (uint32_t next : successors(code, node))
        if (parent[next] != unknown)
          found = found == unknown ? next : commonAncestor(found, next);
      changed |= std::exchange(parent[node], found) != found;
    }
  }
  for (uint32_t node = 0; node < exit; ++node)
    code[node].join = std::min(parent[node], exit);
}

} // namespace tilec::sim
