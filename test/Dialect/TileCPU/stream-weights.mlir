// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v4 --tilecpu-fuse --tilecpu-pack-operands --tilecpu-trim-padding \
// RUN:   --tilecpu-stream-weights | tile-opt | FileCheck %s

!floats = !tile.array<f32, [?, ?], [?, 1]>

// CHECK-LABEL: @few_rows
// CHECK: %[[W:.*]] = tile.permute
// CHECK: tilecpu.product %{{[0-9]+}} plus %{{[0-9]+}} streamed(%[[W]] {{.*}} streamed_rows = 16
tile.kernel @few_rows(%a: !floats, %b: !floats, %c: !floats, %i: i32, %j: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : tensor<16x64xf32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> tensor<16x64xf32> : i32 {
    %x = tile.load %a[%i, %k] padding(0.0 : f32) : !floats[i32, i32] -> tensor<16x256xf32>
    %columns = tile.load %b[%j, %k] padding(0.0 : f32) : !floats[i32, i32] -> tensor<64x256xf32>
    %w = tile.permute %columns, [1, 0] : tensor<64x256xf32> -> tensor<256x64xf32>
    %next = tile.mma %x, %w, %acc : tensor<16x256xf32>, tensor<256x64xf32> -> tensor<16x64xf32>
    scf.yield %next : tensor<16x64xf32>
  }
  tile.store %sum, %c[%i, %j] : tensor<16x64xf32>, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_tall_tile_chooses_when_it_runs
// CHECK: tilecpu.product {{.*}} packed({{.*}}) streamed({{.*}} streamed_rows = 16
tile.kernel @a_tall_tile_chooses_when_it_runs(%a: !floats, %b: !floats, %c: !floats, %i: i32, %j: i32, %n: i32) {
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

// CHECK-LABEL: @no_gpu_has_this_tile
// CHECK-NOT: streamed
tile.kernel @no_gpu_has_this_tile(%a: !floats, %b: !floats, %c: !floats, %i: i32, %j: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : tensor<512x128xf32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> tensor<512x128xf32> : i32 {
    %x = tile.load %a[%i, %k] padding(0.0 : f32) : !floats[i32, i32] -> tensor<512x32xf32>
    %w = tile.load %b[%k, %j] padding(0.0 : f32) : !floats[i32, i32] -> tensor<32x128xf32>
    %next = tile.mma %x, %w, %acc : tensor<512x32xf32>, tensor<32x128xf32> -> tensor<512x128xf32>
    scf.yield %next : tensor<512x128xf32>
  }
  tile.store %sum, %c[%i, %j] : tensor<512x128xf32>, !floats[i32, i32]
  tile.return
}
