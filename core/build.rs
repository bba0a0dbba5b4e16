//! Selects the kernels for size when the profile's `opt-level` is `s` or `z`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimize_size)");
    let is_size_profile =
        std::env::var("OPT_LEVEL").is_ok_and(|level| level == "s" || level == "z");
    if is_size_profile || cfg!(feature = "small") {
        println!("cargo::rustc-cfg=optimize_size");
    }
}
