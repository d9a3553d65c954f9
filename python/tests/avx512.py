"""Builds the LLVM IR that was made for AVX-512 on a processor that has only AVX2.

LLVM splits the wide vectors and expands the masks. The instructions that tilec names are
replaced by the functions here, which work a lane at a time.
"""

import re
import subprocess

DEFINITIONS = """
define internal <16 x i32> @avx512.pmaddw.d.512(<32 x i16> %x, <32 x i16> %y) {
  %wide.x = sext <32 x i16> %x to <32 x i32>
  %wide.y = sext <32 x i16> %y to <32 x i32>
  %products = mul <32 x i32> %wide.x, %wide.y
  %both = call {<16 x i32>, <16 x i32>} @llvm.vector.deinterleave2(<32 x i32> %products)
  %even = extractvalue {<16 x i32>, <16 x i32>} %both, 0
  %odd = extractvalue {<16 x i32>, <16 x i32>} %both, 1
  %sums = add <16 x i32> %even, %odd
  ret <16 x i32> %sums
}

define internal <16 x float> @avx512.mask.scalef.ps.512(
    <16 x float> %x, <16 x float> %n, <16 x float> %unused, i16 %all, i32 %rounding) {
  %wide.x = fpext <16 x float> %x to <16 x double>
  %wide.n = fpext <16 x float> %n to <16 x double>
  %whole = call <16 x double> @llvm.floor(<16 x double> %wide.n)
  %power = call <16 x double> @llvm.exp2(<16 x double> %whole)
  %exact = fmul <16 x double> %wide.x, %power
  %rounded = fptrunc <16 x double> %exact to <16 x float>
  ret <16 x float> %rounded
}
"""


def define_permutation(name, bits):
    lanes = 512 // bits
    vector = f"<{lanes} x i{bits}>"
    return f"""
define internal {vector} @avx512.permvar.{name}.512({vector} %table, {vector} %codes) {{
  %memory = alloca {vector}
  store {vector} %table, ptr %memory
  %low = and {vector} %codes, splat (i{bits} {lanes - 1})
  %places = getelementptr i{bits}, ptr %memory, {vector} %low
  %picked = call {vector} @llvm.masked.gather(
      <{lanes} x ptr> %places, <{lanes} x i1> splat (i1 true), {vector} poison)
  ret {vector} %picked
}}
"""


def build_for_avx2(llvm_ir):
    text = re.sub(r"^declare .*@llvm\.x86\.avx512.*$", "", llvm_ir, flags=re.MULTILINE)
    text = text.replace("@llvm.x86.avx512", "@avx512") + DEFINITIONS
    text += define_permutation("hi", 16) + define_permutation("si", 32)
    command = "clang-22 -w -march=x86-64-v3 -fuse-ld=lld -fPIC -shared -x ir - -lm -o -"
    return subprocess.check_output(command.split(), input=text.encode())
