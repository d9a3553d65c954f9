// RUN: not tile-compile %s --target cpu -o %t.so 2>&1 | FileCheck %s

!array = !tile.array<f32, [?], [1]>

tile.kernel @k(%a: !array, %i: i32) {
  // CHECK: :[[@LINE+1]]:{{.*}} 'in_elements' is not supported on CPUs
  %0 = tile.load %a[%i] {in_elements} : !array[i32] -> tensor<8xf32>
  tile.store %0, %a[%i] : tensor<8xf32>, !array[i32]
  tile.return
}
