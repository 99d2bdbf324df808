//! Makes the release binary start sooner on Linux, where the linker allows it.
//!
//! A small build runs a tenth of the binary's code, but that is spread over all of it, and the kernel maps 64 kB
//! around each place that is touched. `link-order.ld` puts those functions side by side, by the names that
//! `.cargo/config.toml` asks for. The unwinder is linked in, which spares the loader a library. And like kustomize,
//! the binary has a fixed address: otherwise the loader would spend a quarter of a small build on adjusting
//! pointers, most of them in CEL's table of time zones.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const STATIC_UNWINDER: &str = "-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state";

fn main() {
    println!("cargo::rerun-if-changed=link-order.ld");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join("link-order.ld");
    let unwinder = (variable("CARGO_CFG_TARGET_ENV") == "gnu").then(|| STATIC_UNWINDER.to_owned());
    let fixed_address = (variable("CARGO_CFG_TARGET_ENV") == "gnu").then(|| "-no-pie".to_owned());
    for argument in [format!("-T{}", script.display())].into_iter().chain(unwinder).chain(fixed_address) {
        if can_link_with(&argument) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_default()
}

/// Links an empty program in the same way as the real one. gold and mold, for example, take no such script.
fn can_link_with(argument: &str) -> bool {
    let directory = PathBuf::from(variable("OUT_DIR"));
    let source = directory.join("probe.rs");
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("--out-dir").arg(directory).arg("--target").arg(variable("TARGET"));
    rustc.args(flags.split_terminator('\x1f')).arg(format!("-Clink-arg={argument}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    std::fs::write(source, "fn main() {}").is_ok()
        && rustc.output().is_ok_and(|output| output.status.success())
}
