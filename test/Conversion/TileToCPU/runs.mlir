// RUN: tile-compile %s --target x86-64-v3 --emit llvm -o - | FileCheck %s

// A gathered row is tested against its array once. Only the loop over the rest
// of the row has masks. A store that does not stream fetches its later lines.

// CHECK-NOT: icmp ult <8 x i32>
// CHECK: load <8 x float>
// CHECK-NOT: icmp ult <8 x i32>
// CHECK: call void @llvm.prefetch
// CHECK-NEXT: store <8 x float>
// CHECK: icmp ult <8 x i32>

!matrix = !tile.array<f32, [?, ?], [?, 1]>
!integers = !tile.array<i32, [?, 1], [1, 1]>

tile.kernel @embed(%table: !matrix, %tokens: !integers, %out: !matrix, %i: i32) {
  %first = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f32
  %some = tile.load %tokens[%i, %first] : !integers[i32, i32] -> tensor<16x1xi32>
  %rows = tile.broadcast %some : tensor<16x1xi32> -> tensor<16x256xi32>
  %iota = tile.iota : tensor<256xi32>
  %row = tile.reshape %iota : tensor<256xi32> -> tensor<1x256xi32>
  %columns = tile.broadcast %row : tensor<1x256xi32> -> tensor<16x256xi32>
  %x = tile.gather %table[%rows, %columns] padding(%zero : f32)
      : !matrix[tensor<16x256xi32>, tensor<16x256xi32>] -> tensor<16x256xf32>
  tile.store %x, %out[%i, %first] : tensor<16x256xf32>, !matrix[i32, i32]
  tile.return
}
