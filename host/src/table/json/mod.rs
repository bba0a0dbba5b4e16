//! Parses JSON, and enforces the size limits during parsing.

mod array;
mod lazy;

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Formatter};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub use self::array::NumberArray;
pub use self::lazy::{Json, Object};
use super::limits::{self, MAX_JSON_VALUES};
use super::quoting::quote_text;
use super::separator::strip_comment_mark;
use crate::error::{Result, format_error};

/// A string that is copied only if it has an escape.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Whether a file is intended as JSON, even if an invalid comment precedes it. `[Run 2]` is a
/// table's title.
pub fn is_json(text: &str) -> bool {
    let is_content = |line: &&str| !line.is_empty() && strip_comment_mark(line).is_none();
    let first = text.lines().map(str::trim_start).find(is_content).unwrap_or_default();
    let is_title = |inside: &str| inside.trim_start().starts_with(char::is_alphabetic);
    first.starts_with('{') || first.strip_prefix('[').is_some_and(|inside| !is_title(inside))
}

/// Parses `text`. Messages refer to it as `name`.
pub fn parse_json<'a, T: Deserialize<'a>>(name: &str, text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let hint = if error.is_syntax() { syntax_hint(text, &error) } else { "" };
        format_error!("{name}: cannot read the JSON: {}{hint}", describe_error(&error))
    })
}

/// Names the common causes of a syntax error, which serde reports only as "expected value".
fn syntax_hint(text: &str, error: &serde_json::Error) -> &'static str {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        "; JSON has no NaN or Infinity"
    } else if rest.starts_with('`') {
        "; remove the Markdown code fence"
    } else if rest.starts_with(['/', '#']) {
        "; JSON has no comments"
    } else if text.contains("{'") {
        "; this is how Python prints a dictionary, so save it with json.dump"
    } else {
        ""
    }
}

/// Returns serde's message, with JSON terms instead of Rust type names.
fn describe_error(error: &serde_json::Error) -> String {
    let nesting_error = "the nesting exceeds the limit of 128 levels";
    let message = error.to_string().replace("recursion limit exceeded", nesting_error);
    let Some((found, rest)) = message.rsplit_once(", expected ").filter(|_| error.is_data()) else {
        return message;
    };
    let (expected, location) = rest.split_at(rest.rfind(" at line ").unwrap_or(rest.len()));
    let expected = match expected {
        "f32" | "f64" => "a number",
        "u8" | "u16" | "u32" | "u64" | "usize" | "i32" | "i64" => "a whole number",
        "a sequence" => "a list",
        other if other == "a map" || other.starts_with("struct ") => "an object",
        other => other,
    };
    let found = match found.strip_prefix("invalid type: ").unwrap_or(found) {
        "map" => "an object",
        "sequence" => "a list",
        other => other,
    };
    format!("found {found}, expected {expected}{location}")
}

/// Visits the items of a list, up to `limit`. Returns the length.
pub fn visit_items<E: de::Error>(
    limit: usize,
    mut next: impl FnMut() -> Result<Option<()>, E>,
) -> Result<usize, E> {
    for len in 0..=limit {
        if next()?.is_none() {
            return Ok(len);
        }
    }
    Err(E::custom(format_args!("a list is longer than the limit of {limit}")))
}

/// A list of at most `LIMIT` items.
pub struct List<T, const LIMIT: usize>(pub Vec<T>);

impl<'de, T: Deserialize<'de>, const LIMIT: usize> Deserialize<'de> for List<T, LIMIT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>, const LIMIT: usize> Visitor<'de> for List<T, LIMIT> {
    type Value = Self;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        visit_items(LIMIT, || Ok(items.next_element()?.map(|item| self.0.push(item))))?;
        Ok(self)
    }
}

/// Skips a value, but checks its nesting depth and rejects duplicate keys.
/// `IgnoredAny` checks neither.
pub struct Skipped;

impl<'de> Deserialize<'de> for Skipped {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Skipped {
    type Value = Self;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_u64(u64),
        visit_i64(i64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        // Only hashes are kept. Among a million keys, two collide once in 30 million files.
        let (mut hashes, hasher) = (HashSet::new(), BuildHasherDefault::<DefaultHasher>::default());
        while let Some((Key(key), Self)) = members.next_entry()? {
            if !hashes.insert(hasher.hash_one(&key)) {
                return Err(duplicate_key_error(&key));
            }
            limits::check_count(hashes.len(), MAX_JSON_VALUES, "keys")
                .map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

pub fn duplicate_key_error<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("the key {} occurs twice", quote_text(key)))
}
