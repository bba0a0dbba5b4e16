//! Formats user-supplied text for messages.

/// About three lines of a terminal.
const MAX_LISTED_ITEMS: usize = 24;
const MAX_QUOTED_CHARS: usize = 40;

/// Quotes, escapes and truncates `text`.
pub fn quote_text(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Joins `items` with commas. A long list is truncated, and ends with the number of omitted items.
pub fn format_list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let listed = items.by_ref().take(MAX_LISTED_ITEMS).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => listed,
        omitted => format!("{listed} and {omitted} more"),
    }
}
