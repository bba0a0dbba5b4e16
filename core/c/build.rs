//! Turns `$LBSDA_SIZES`, such as `kets:4 rows:1-16`, into the macro `for_each_model`.

use std::path::Path;
use std::{env, fs, io};

const DEFAULT: &str = "kets:2 kets:4";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=LBSDA_SIZES");
    let sizes = env::var("LBSDA_SIZES").unwrap_or(DEFAULT.into());
    let mut models = Vec::new();
    for size in sizes.split([' ', ',', ';']).filter(|size| !size.is_empty()) {
        match parse_model(size) {
            Some(model) => models.push(model),
            None => println!(
                "cargo::error=invalid size `{size}` in LBSDA_SIZES: expected kets:D or matrices:D with D up to 16, \
                 or rows:D with D up to 256. With 1-D in place of D, the size is chosen at run time."
            ),
        }
    }
    if models.is_empty() {
        println!("cargo::error=LBSDA_SIZES is empty: expected at least one size, such as kets:2");
    }
    // The first model that fits is used: a fixed size before a range, and a short range before a long one.
    models.sort();
    models.dedup();
    let block = |(id, (.., form, shape)): (usize, &Model)| {
        format!(
            "{{ type $model = crate::model::{form}<lbsda_core::domain::{shape}, {id}>; $body }}\n"
        )
    };
    let blocks: String = models.iter().enumerate().map(block).collect();
    let source = format!(
        "macro_rules! for_each_model {{ ($model:ident, $body:block) => {{ {blocks} }} }}\n"
    );
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("models.rs"), source)
}

/// Whether the size is a range, its largest dimension, and the types of its form and its shape.
type Model = (bool, usize, &'static str, String);

fn parse_model(size: &str) -> Option<Model> {
    let (form, dims) = size.split_once(':')?;
    let (name, limit) = match form {
        "kets" => ("KetModel", 16),
        "matrices" => ("MatrixModel", 16),
        "rows" => ("RowModel", 256),
        _ => return None,
    };
    let range = dims.strip_prefix("1-");
    let dim = range.unwrap_or(dims).parse().ok().filter(|dim| (1..=limit).contains(dim))?;
    let shape = if range.is_some() { "UpTo" } else { "Const" };
    Some((range.is_some(), dim, name, format!("{shape}<{dim}>")))
}
