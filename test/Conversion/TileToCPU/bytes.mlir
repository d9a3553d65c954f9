// RUN: tile-compile %s --target x86-64-v3 --emit llvm -o - | FileCheck %s --check-prefix=AVX2
// RUN: tile-compile %s --target x86-64-v4 --emit llvm -o - | FileCheck %s --check-prefix=AVX512
// RUN: tile-compile %s --target aarch64-dotprod --emit llvm -o - | FileCheck %s --check-prefix=DOTS
// RUN: tile-compile %s --target aarch64 --emit llvm -o - | FileCheck %s --check-prefix=NEON --implicit-check-not=sdot

// A product of bytes takes the widest dot product that the target has.

// AVX2: call <8 x i32> @llvm.x86.avx2.pmadd.wd
// AVX512: call <16 x i32> @llvm.x86.avx512.pmaddw.d.512
// DOTS: call <4 x i32> @llvm.aarch64.neon.sdot
// NEON: mul <16 x i32>

!bytes = !tile.array<i8, [?, ?], [?, 1]>
!sums = !tile.array<i32, [?, ?], [?, 1]>

tile.kernel @square(%a: !bytes, %c: !sums, %i: i32) {
  %zero = arith.constant dense<0> : tensor<64x64xi32>
  %x = tile.load %a[%i, %i] : !bytes[i32, i32] -> tensor<64x64xi8>
  %sums = tile.mma %x, %x, %zero : tensor<64x64xi8>, tensor<64x64xi8> -> tensor<64x64xi32>
  tile.store %sums, %c[%i, %i] : tensor<64x64xi32>, !sums[i32, i32]
  tile.return
}
