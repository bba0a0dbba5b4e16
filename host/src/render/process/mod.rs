//! A process analysis as text, JSON and HTML.

pub mod html;
mod summary;
