#include "Key.h"
#include "tilec/Compiler/Compiler.h"

#include "llvm/Config/llvm-config.h"

std::string_view tilec::getVersion() { return TILEC_VERSION; }

std::string tilec::getBuildDescription() {
  return TILEC_VERSION " (LLVM " LLVM_VERSION_STRING ", sources " +
         std::string(getSourceDigest().substr(0, 32)) + ")";
}
