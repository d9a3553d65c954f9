// RUN: tile-compile %s --target x86-64-v3 --emit asm -o - | FileCheck %s --check-prefix=X86 --implicit-check-not=pshufb
// RUN: tile-compile %s --target aarch64 --emit asm -o - | FileCheck %s --check-prefix=ARM --implicit-check-not=tbl

// A square of 8 x 8 halves is turned by three rounds of eight interleavings.

// X86-COUNT-24: vpunpck
// X86-NOT: vpunpck
// ARM-COUNT-24: zip
// ARM-NOT: zip

!halves = !tile.array<f16, [?, ?], [?, 1]>

tile.kernel @turn(%a: !halves, %c: !halves, %i: i32) {
  %x = tile.load %a[%i, %i] : !halves[i32, i32] -> tensor<64x64xf16>
  %y = tile.permute %x, [1, 0] : tensor<64x64xf16> -> tensor<64x64xf16>
  tile.store %y, %c[%i, %i] : tensor<64x64xf16>, !halves[i32, i32]
  tile.return
}
