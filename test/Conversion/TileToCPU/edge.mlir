// RUN: tile-compile %s --target x86-64-v3 --emit llvm -o - | FileCheck %s --implicit-check-not='x i1>'
// RUN: tile-compile %s --target aarch64 --emit llvm -o - | FileCheck %s --implicit-check-not='x i1>'

// These targets cannot mask 16 bits. The end of a row is copied by a counted
// loop, with no vector of conditions.

// CHECK: load i16
// CHECK-NEXT: store i16
// CHECK: load i16
// CHECK-NEXT: store i16

!shorts = !tile.array<i16, [?], [1]>

tile.kernel @twice(%a: !shorts, %c: !shorts, %i: i32) {
  %x = tile.load %a[%i] : !shorts[i32] -> tensor<1024xi16>
  %y = arith.addi %x, %x : tensor<1024xi16>
  tile.store %y, %c[%i] : tensor<1024xi16>, !shorts[i32]
  tile.return
}
