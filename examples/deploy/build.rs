//! Compiles app.py into a bundle in OUT_DIR, and links the runtime.

use std::{env, fs, path::PathBuf, process::Command};

fn ask_pkg_config(variable: &str) -> String {
    let answer = Command::new("pkg-config")
        .args(["--variable", variable, "tilec"])
        .output()
        .expect("cannot run pkg-config");
    assert!(answer.status.success(), "tilec is not in PKG_CONFIG_PATH");
    String::from_utf8_lossy(&answer.stdout).trim().replace('\\', "")
}

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let status = Command::new(ask_pkg_config("tile_compile"))
        .args(["app.py", "--target=cpu", "--target=sm_80", "--target=gfx942"])
        .arg("--kernel=blend(float32[:], float32[:], float32[:], float32, 256)")
        .arg("-o")
        .arg(out.join("app.tilepack"))
        .arg("--depfile")
        .arg(out.join("app.d"))
        .status()
        .expect("cannot run tile-compile");
    assert!(status.success(), "tile-compile failed");

    // Each file that was read has an indented line, in which a backslash is only ever an escape.
    let rule = fs::read_to_string(out.join("app.d")).unwrap();
    for source in rule.lines().filter_map(|line| line.strip_prefix("  ")) {
        let path = source.trim_end_matches(" \\").replace('\\', "").replace("$$", "$");
        println!("cargo:rerun-if-changed={path}");
    }
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");

    let libraries = ask_pkg_config("libdir");
    println!("cargo:rustc-link-search=native={libraries}");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{libraries}");
    println!("cargo:rustc-link-lib=tilec_runtime");
}
