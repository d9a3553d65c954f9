//! Usage: blend [cpu | simulator:sm_80 | simulator:gfx942]

use std::ffi::{CStr, CString};
use std::os::raw::{c_char, c_void};
use std::{env, process, ptr};

// What this program needs of tilec/runtime.h. bindgen would give all of it.

const ARRAY: i32 = 1;
const SCALAR: i32 = 2;
const CONSTANT: i32 = 3;
const INT64: i32 = 9;
const FLOAT32: i32 = 11;

#[repr(C)]
struct Array {
    data: *mut c_void,
    rank: i32,
    shape: *const i64,
    strides: *const i64,
}

#[repr(C)]
struct Argument {
    kind: i32,
    dtype: i32,
    count: usize,
    value: *const c_void,
}

#[repr(C)]
struct Grid {
    rank: i32,
    blocks: [i64; 3],
}

type Handle = *mut c_void;

extern "C" {
    fn tilec_last_error() -> *const c_char;
    fn tilec_open_memory(bytes: *const u8, size: usize, bundle: *mut Handle) -> i32;
    fn tilec_close(bundle: Handle);
    fn tilec_get_device(name: *const c_char, device: *mut Handle) -> i32;
    fn tilec_launch(
        bundle: Handle,
        device: Handle,
        stream: Handle,
        grid: Grid,
        kernel: *const c_char,
        arguments: *const Argument,
        count: usize,
    ) -> i32;
}

static BUNDLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/app.tilepack"));

fn check(status: i32) {
    if status != 0 {
        let message = unsafe { CStr::from_ptr(tilec_last_error()) };
        eprintln!("blend: {}", message.to_string_lossy());
        process::exit(1);
    }
}

fn argument<T>(kind: i32, dtype: i32, value: &T) -> Argument {
    Argument { kind, dtype, count: 0, value: (value as *const T).cast() }
}

fn main() {
    let (length, block, weight) = (1000_i64, 256_i64, 2_f32);
    let mut x: Vec<f32> = (0..length).map(|i| i as f32).collect();
    let (mut y, mut out) = (vec![-100_f32; x.len()], vec![0_f32; x.len()]);

    let arrays = [&mut x, &mut y, &mut out].map(|values| Array {
        data: values.as_mut_ptr().cast(),
        rank: 1,
        shape: &length,
        strides: ptr::null(),
    });
    let arguments = [
        argument(ARRAY, FLOAT32, &arrays[0]),
        argument(ARRAY, FLOAT32, &arrays[1]),
        argument(ARRAY, FLOAT32, &arrays[2]),
        argument(SCALAR, FLOAT32, &weight),
        argument(CONSTANT, INT64, &block),
    ];
    let grid = Grid { rank: 1, blocks: [(length + block - 1) / block, 1, 1] };
    let place = CString::new(env::args().nth(1).unwrap_or("cpu".into())).unwrap();
    let kernel = CString::new("blend").unwrap();

    let [mut bundle, mut device, stream] = [ptr::null_mut(); 3];
    unsafe {
        check(tilec_open_memory(BUNDLE.as_ptr(), BUNDLE.len(), &mut bundle));
        check(tilec_get_device(place.as_ptr(), &mut device));
        let (first, count) = (arguments.as_ptr(), arguments.len());
        check(tilec_launch(bundle, device, stream, grid, kernel.as_ptr(), first, count));
        tilec_close(bundle);
    }
    println!("{} {}", out[0], out[out.len() - 1]);
}
