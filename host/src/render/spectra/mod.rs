//! An unmixing as text, JSON and HTML.

pub mod html;
mod summary;
