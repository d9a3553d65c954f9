// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{offsets overlap or leave gaps}}
!shared = !tilegpu.shared<tensor<8xf32>, [1, 2, 3]>

// -----

// expected-error @below {{2 columns do not lay out 'tensor<8xf32>'}}
!shared = !tilegpu.shared<tensor<8xf32>, [1, 2]>

// -----

!half = tensor<8xf32, #tilegpu.layout<registers = [1], lanes = [2], warps = []>>
tile.kernel @k(%x: f32) {
  %t = tile.splat %x : !half
  // expected-error @below {{must be tile with a layout that covers it}}
  %0 = tilegpu.convert %t : !half -> !half
  tile.return
}

// -----

!small = !tilegpu.shared<tensor<2xf32>, [1]>
!large = !tilegpu.shared<tensor<4xf32>, [1, 2]>
tile.kernel @k(%i: i32) {
  %ring = tilegpu.alloc : !small
  // expected-error @below {{sees 16 bytes in a stage of 8}}
  %0 = tilegpu.stage %ring[%i] : !small -> !large
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!large = !tilegpu.shared<tensor<4xf32>, [1, 2]>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  %s = tilegpu.alloc : !large
  // expected-error @below {{cannot move 'tensor<2xf32>' to 'tensor<4xf32>'}}
  %0 = tilegpu.convert %t through %s : !large : !tile -> !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!square = tensor<2x2xf32, #tilegpu.layout<registers = [1, 2], lanes = [], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{cannot move 'tensor<2xf32>' to 'tensor<2x2xf32>'}}
  %0 = tilegpu.convert %t : !tile -> !square
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{has no axis 1}}
  %0 = tilegpu.slice %t axis 1 part 0 : !tile -> !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{finds no part 1 of this shape}}
  %0 = tilegpu.slice %t axis 0 part 1 : !tile -> !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [], lanes = [1], warps = []>>
!part = tensor<1xf32, #tilegpu.layout<registers = [], lanes = [0], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{would move elements between threads}}
  %0 = tilegpu.slice %t axis 0 part 1 : !tile -> !part
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{cannot multiply 'tensor<2xf32>' by}}
  %0 = tilegpu.mma %t, %t, %t : !tile, !tile -> !tile
  tile.return
}

// -----

!tile = tensor<2x2xf32, #tilegpu.layout<registers = [1, 2], lanes = [], warps = []>>
#one = #tilegpu.layout<registers = [], lanes = [], warps = []>
#instruction = #tilegpu.instruction<name = "small", lhsType = f32, rhsType = f32, accType = f32,
                                    m = 1, n = 1, k = 4, lhs = #one, rhs = #one, acc = #one>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{does not fit the instruction}}
  %0 = tilegpu.mma %t, %t, %t {instruction = #instruction} : !tile, !tile -> !tile
  tile.return
}

// -----

!tile = tensor<2x2xf32, #tilegpu.layout<registers = [2], lanes = [1], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{has an operand in the wrong threads}}
  %0 = tilegpu.mma %t, %t, %t : !tile, !tile -> !tile
  tile.return
}

// -----

!tile = tensor<2x2xf32, #tilegpu.layout<registers = [1, 2], lanes = [], warps = [0]>>
!shared = !tilegpu.shared<tensor<2x2xf32>, [1, 2]>
#one = #tilegpu.layout<registers = [], lanes = [], warps = [0]>
#instruction = #tilegpu.instruction<name = "small", lhsType = f32, rhsType = f32, accType = f32,
                                    m = 1, n = 1, k = 1, lhs = #one, rhs = #one, acc = #one>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  %s = tilegpu.alloc : !shared
  // expected-error @below {{needs an operand in a layout that wgmma can address}}
  %0 = tilegpu.mma %t, %s, %t {instruction = #instruction} : !tile, !shared -> !tile
  tile.return
}

// -----

!tile = tensor<8x8xf32, #tilegpu.layout<registers = [1, 2, 4, 8, 16, 32], lanes = [], warps = [0]>>
!shared = !tilegpu.shared<tensor<8x8xf32>, [1, 2, 4, 8, 16, 36]>
#one = #tilegpu.layout<registers = [], lanes = [], warps = [0]>
#instruction = #tilegpu.instruction<name = "small", lhsType = f32, rhsType = f32, accType = f32,
                                    m = 1, n = 1, k = 1, lhs = #one, rhs = #one, acc = #one>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  %s = tilegpu.alloc : !shared
  // expected-error @below {{is still in flight at 'arith.negf'}}
  %0 = tilegpu.mma %t, %s, %t {instruction = #instruction} : !tile, !shared -> !tile
  %1 = arith.negf %0 : !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
tile.kernel @k() {
  // expected-error @below {{must give its product, and nothing else}}
  %0 = tilegpu.mma_wait reading() pending 0 : () -> !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  // expected-error @below {{waits for a tile that is not in flight}}
  %0 = tilegpu.mma_wait %t reading() pending 0 : (!tile) -> !tile
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k() {
  // expected-error @below {{needs at least one stage}}
  %s = tilegpu.alloc {stages = 0 : i32} : !shared
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k() {
  // expected-error @below {{needs an offset that is a multiple of 16}}
  %s = tilegpu.alloc {offset = 8 : i32} : !shared
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k(%i: i32) {
  %s = tilegpu.alloc : !shared
  %0 = tilegpu.stage %s[%i] : !shared -> !shared
  // expected-error @below {{needs the result of an allocation}}
  %1 = tilegpu.stage %0[%i] : !shared -> !shared
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k(%c: i1) {
  %s = tilegpu.alloc : !shared
  %either = arith.select %c, %s, %s : !shared
  // expected-error @below {{needs an allocation, or a stage of one}}
  %0 = tilegpu.read %either : !shared -> !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!large = !tilegpu.shared<tensor<4xf32>, [1, 2]>
tile.kernel @k() {
  %s = tilegpu.alloc : !large
  // expected-error @below {{cannot move 'tensor<4xf32>' to 'tensor<2xf32>'}}
  %0 = tilegpu.read %s : !large -> !tile
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!shared = !tilegpu.shared<tensor<2xf32>, [0]>
tile.kernel @k() {
  %t = arith.constant dense<0.0> : !tile
  %s = tilegpu.alloc : !shared
  // expected-error @below {{needs room for a whole tile}}
  tilegpu.write %t, %s : !tile, !shared
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k(%c: i1) {
  %s = tilegpu.alloc : !shared
  // expected-error @below {{needs one load or gather}}
  tilegpu.copy_async %s if %c : !shared {
    %0 = arith.constant dense<0.0> : !tile
    tilegpu.yield %0 : !tile
  }
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
!array = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !array, %i: i32, %c: i1) {
  %s = tilegpu.alloc : !shared
  // expected-error @below {{can only pad with zero bits}}
  tilegpu.copy_async %s if %c : !shared {
    %0 = tile.load %a[%i] padding(-0.0 : f32) : !array[i32] -> !tile
    tilegpu.yield %0 : !tile
  }
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
!array = !tile.array<f32, [?], [1]>
#bare = #tilegpu.target<lanes = 64, blockShared = 65536, unitShared = 65536, threadRegisters = 512,
                        unitRegisters = 131072, features = <none>, instructions = []>
tile.kernel @k(%a: !array, %i: i32, %c: i1) attributes {tilegpu.target = #bare} {
  %s = tilegpu.alloc : !shared
  // expected-error @below {{needs a target with 'cp_async'}}
  tilegpu.copy_async %s if %c : !shared {
    %0 = tile.load %a[%i] : !array[i32] -> !tile
    tilegpu.yield %0 : !tile
  }
  tile.return
}

// -----

!tile = tensor<2xf32, #tilegpu.layout<registers = [1], lanes = [], warps = []>>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
!array = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !array, %i: i32, %c: i1) {
  %t = arith.constant dense<0.0> : !tile
  %s = tilegpu.alloc : !shared
  tilegpu.copy_async %s if %c : !shared {
    %0 = tile.load %a[%i] : !array[i32] -> !tile
    // expected-error @below {{must give the copy's own load}}
    tilegpu.yield %t : !tile
  }
  tile.return
}

// -----

#bare = #tilegpu.target<lanes = 64, blockShared = 65536, unitShared = 65536, threadRegisters = 512,
                        unitRegisters = 131072, features = <none>, instructions = []>
tile.kernel @k() attributes {tilegpu.target = #bare} {
  // expected-error @below {{needs a target with 'cp_async'}}
  tilegpu.commit
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k(%i: i32) {
  %s = tilegpu.alloc : !shared
  %0 = tilegpu.stage %s[%i] : !shared -> !shared
  // expected-error @below {{needs whole allocations}}
  tilegpu.wait %0 pending 0 : !shared
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k() {
  %s = tilegpu.alloc : !shared
  // expected-error @below {{needs an allocation of '!tilegpu.shared<tensor<2xi64>, [1]>'}}
  tilegpu.mbarrier_init %s : !shared
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
tile.kernel @k(%i: i32) {
  %s = tilegpu.alloc : !shared
  // expected-error @below {{needs an allocation of}}
  tilegpu.mbarrier_wait %s[%i] parity %i : !shared
  tile.return
}

// -----

!mbarriers = !tilegpu.shared<tensor<2xi64>, [1]>
#bare = #tilegpu.target<lanes = 64, blockShared = 65536, unitShared = 65536, threadRegisters = 512,
                        unitRegisters = 131072, features = <none>, instructions = []>
tile.kernel @k() attributes {tilegpu.target = #bare} {
  %m = tilegpu.alloc : !mbarriers
  // expected-error @below {{needs a target with 'tma'}}
  tilegpu.mbarrier_inval %m : !mbarriers
  tile.return
}

// -----

!mbarriers = !tilegpu.shared<tensor<2xi64>, [1]>
tile.kernel @k(%i: i32, %c: i1) {
  %m = tilegpu.alloc : !mbarriers
  // expected-error @below {{holds only loads and their stages}}
  tilegpu.tma_issue %m[%i] if %c : !mbarriers {
    tilegpu.barrier
  }
  tile.return
}

// -----

!mbarriers = !tilegpu.shared<tensor<2xi64>, [1]>
!shared = !tilegpu.shared<tensor<2xf32>, [1]>
!array = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !array, %i: i32, %c: i1) {
  %m = tilegpu.alloc : !mbarriers
  %s = tilegpu.alloc : !shared
  tilegpu.tma_issue %m[%i] if %c : !mbarriers {
    // expected-error @below {{cannot move a tile between}}
    tilegpu.tma_load %a[%i] to %s if %c : !array[i32], !shared
  }
  tile.return
}

// -----

!shared = !tilegpu.shared<tensor<2xf32>, [1]>
!array = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !array, %i: i32, %c: i1) {
  %s = tilegpu.alloc : !shared
  %either = arith.select %c, %a, %a : !array
  // expected-error @below {{needs an array that the host knows}}
  tilegpu.tma_store %s to %either[%i] : !shared, !array[i32]
  tile.return
}
