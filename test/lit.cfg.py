"""lit checks the shape of the IR and the diagnostics; pytest checks numbers."""

# ruff: noqa: F821
import os
import shutil
from pathlib import Path

import lit.formats

config.name = "tilec"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = f"{config.tilec_build_dir}/test"
config.substitutions.append(("%kernels", f"{config.test_source_root}/Inputs/whole_kernels.py"))

tools = [f"{config.tilec_build_dir}/bin", config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.environment["TILEC_CACHE"] = "off"
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
