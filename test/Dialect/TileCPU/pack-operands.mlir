// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v4 --tilecpu-pack-operands | tile-opt | FileCheck %s
// RUN: tile-opt %s --tilecpu-attach-target=name=aarch64 --tilecpu-pack-operands | not grep tilecpu.group
// RUN: tile-opt %s --tilecpu-attach-target=name=aarch64-dotprod --tilecpu-pack-operands | FileCheck %s --check-prefix=ARM

!floats = !tile.array<f32, [?, ?], [?, 1]>
!bytes = !tile.array<i8, [?, ?], [?, 1]>
!ints = !tile.array<i32, [?, ?], [?, 1]>
!square = tensor<64x64xf32>

// CHECK-LABEL: @panels_fill_the_registers
// CHECK: %[[X:.*]] = tilecpu.pack %{{.*}} panel 32
// CHECK: %[[W:.*]] = tilecpu.pack %{{.*}} panel 64
// CHECK: tilecpu.product %{{.*}} plus %[[X]] packed(%[[W]] {{.*}} {band = 6 : i32}
tile.kernel @panels_fill_the_registers(%a: !floats, %b: !floats, %c: !floats, %i: i32, %j: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : tensor<128x128xf32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> tensor<128x128xf32> : i32 {
    %x = tile.load %a[%i, %k] padding(0.0 : f32) : !floats[i32, i32] -> tensor<128x32xf32>
    %w = tile.load %b[%k, %j] padding(0.0 : f32) : !floats[i32, i32] -> tensor<32x128xf32>
    %next = tile.mma %x, %w, %acc : tensor<128x32xf32>, tensor<32x128xf32> -> tensor<128x128xf32>
    scf.yield %next : tensor<128x128xf32>
  }
  tile.store %sum, %c[%i, %j] : tensor<128x128xf32>, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @bytes_are_grouped
// CHECK: tilecpu.group %{{.*}} along 1 : tensor<64x32xi8> -> tensor<64x16xi32>
// CHECK: tilecpu.group %{{.*}} along 0 : tensor<32x64xi8> -> tensor<16x64xi32>
// CHECK: tilecpu.product {{.*}} group = 2
// ARM: tilecpu.group %{{.*}} along 1 : tensor<64x32xi8> -> tensor<64x8xi32>
// ARM: tilecpu.group %{{.*}} along 0 : tensor<32x64xi8> -> tensor<8x64xi32>
// ARM: tilecpu.product {{.*}} group = 4
tile.kernel @bytes_are_grouped(%a: !bytes, %b: !bytes, %c: !ints, %i: i32, %j: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0> : tensor<64x64xi32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> tensor<64x64xi32> : i32 {
    %x = tile.load %a[%i, %k] padding(0 : i8) : !bytes[i32, i32] -> tensor<64x32xi8>
    %w = tile.load %b[%k, %j] padding(0 : i8) : !bytes[i32, i32] -> tensor<32x64xi8>
    %next = tile.mma %x, %w, %acc : tensor<64x32xi8>, tensor<32x64xi8> -> tensor<64x64xi32>
    scf.yield %next : tensor<64x64xi32>
  }
  tile.store %sum, %c[%i, %j] : tensor<64x64xi32>, !ints[i32, i32]
  tile.return
}

// CHECK-LABEL: @what_a_loop_does_not_change_is_packed_before_it
// CHECK: tilecpu.pack
// CHECK: scf.for
// CHECK-NOT: tilecpu.pack
tile.kernel @what_a_loop_does_not_change_is_packed_before_it(%a: !floats, %i: i32, %n: i32) {
  %w = tile.load %a[%i, %i] : !floats[i32, i32] -> !square
  %power = scf.for %k = %i to %n step %i iter_args(%x = %w) -> !square : i32 {
    %next = tile.mma %x, %w, %x : !square, !square -> !square
    scf.yield %next : !square
  }
  tile.store %power, %a[%i, %i] : !square, !floats[i32, i32]
  tile.return
}
