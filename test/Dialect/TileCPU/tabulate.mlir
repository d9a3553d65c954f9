// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v3 --tilecpu-tabulate | tile-opt | FileCheck %s
// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v4 --tilecpu-tabulate | not grep "planes ="
// RUN: tile-opt %s --tilecpu-attach-target=name=aarch64 --tilecpu-tabulate | not grep lookup

!bytes = !tile.array<i8, [?, ?], [?, 1]>
!floats = !tile.array<bf16, [?, ?], [?, 1]>

// CHECK-LABEL: @a_scale_for_each_row
// CHECK: %[[CODES:.*]] = arith.andi
// CHECK: %[[ALL:.*]] = arith.mulf {{.*}} : tensor<8x16xbf16>
// CHECK: %[[TABLE:.*]] = tilecpu.buffer %[[ALL]] "a table" {planes = 2 : i32}
// CHECK: %[[W:.*]] = tilecpu.lookup %[[CODES]] in %[[TABLE]]
// CHECK: tile.store %[[W]]
tile.kernel @a_scale_for_each_row(%a: !bytes, %b: !floats, %i: i32) {
  %mask = arith.constant dense<15> : tensor<8x128xi8>
  %t = tile.load %a[%i, %i] : !bytes[i32, i32] -> tensor<8x128xi8>
  %s = tile.load %b[%i, %i] : !floats[i32, i32] -> tensor<8x1xbf16>
  %scales = tile.broadcast %s : tensor<8x1xbf16> -> tensor<8x128xbf16>
  %codes = arith.andi %t, %mask : tensor<8x128xi8>
  %wide = arith.uitofp %codes : tensor<8x128xi8> to tensor<8x128xbf16>
  %w = arith.mulf %wide, %scales : tensor<8x128xbf16>
  tile.store %w, %b[%i, %i] : tensor<8x128xbf16>, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_scale_for_each_column
// CHECK: %[[WIDE:.*]] = tilecpu.lookup {{.*}} tensor<1x16xbf16>
// CHECK: arith.mulf {{.*}} : tensor<8x128xbf16>
tile.kernel @a_scale_for_each_column(%a: !bytes, %b: !floats, %i: i32) {
  %mask = arith.constant dense<15> : tensor<8x128xi8>
  %t = tile.load %a[%i, %i] : !bytes[i32, i32] -> tensor<8x128xi8>
  %s = tile.load %b[%i, %i] : !floats[i32, i32] -> tensor<1x128xbf16>
  %scales = tile.broadcast %s : tensor<1x128xbf16> -> tensor<8x128xbf16>
  %codes = arith.andi %t, %mask : tensor<8x128xi8>
  %wide = arith.uitofp %codes : tensor<8x128xi8> to tensor<8x128xbf16>
  %w = arith.mulf %wide, %scales : tensor<8x128xbf16>
  tile.store %w, %b[%i, %i] : tensor<8x128xbf16>, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @five_bits
// CHECK-NOT: tilecpu.lookup
tile.kernel @five_bits(%a: !bytes, %b: !floats, %i: i32) {
  %mask = arith.constant dense<31> : tensor<8x128xi8>
  %t = tile.load %a[%i, %i] : !bytes[i32, i32] -> tensor<8x128xi8>
  %s = tile.load %b[%i, %i] : !floats[i32, i32] -> tensor<8x1xbf16>
  %scales = tile.broadcast %s : tensor<8x1xbf16> -> tensor<8x128xbf16>
  %codes = arith.andi %t, %mask : tensor<8x128xi8>
  %wide = arith.uitofp %codes : tensor<8x128xi8> to tensor<8x128xbf16>
  %w = arith.mulf %wide, %scales : tensor<8x128xbf16>
  tile.store %w, %b[%i, %i] : tensor<8x128xbf16>, !floats[i32, i32]
  tile.return
}
