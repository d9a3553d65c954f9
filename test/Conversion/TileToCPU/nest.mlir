// RUN: tile-compile %s --target x86-64-v3 --emit llvm -o - | FileCheck %s -DLANES=8 --implicit-check-not='<65536 x'
// RUN: tile-compile %s --target x86-64-v4 --emit llvm -o - | FileCheck %s -DLANES=16 --implicit-check-not='<65536 x'

// A tile is a loop over registers, however large. Only its edge has masks.

// CHECK-NOT: call {{.*}}@llvm.masked
// CHECK: load <[[LANES]] x float>
// CHECK-NEXT: fmul <[[LANES]] x float>
// CHECK: call <[[LANES]] x float> @llvm.masked.load

!floats = !tile.array<f32, [?], [1]>

tile.kernel @square(%a: !floats, %c: !floats, %i: i32) {
  %x = tile.load %a[%i] : !floats[i32] -> tensor<65536xf32>
  %y = arith.mulf %x, %x : tensor<65536xf32>
  tile.store %y, %c[%i] : tensor<65536xf32>, !floats[i32]
  tile.return
}
