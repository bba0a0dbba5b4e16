//! JSON of unknown structure, parsed lazily, one level at a time.
//!
//! A tree would take 100 to 250 bytes per value, including the values that no reader uses.

use std::borrow::Cow;
use std::fmt::{self, Formatter};

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Key, List, Skipped, parse_json};
use crate::error::{Result, bail, ensure, format_error};
use crate::table::limits::MAX_JSON_VALUES;
use crate::table::quote_text;

/// The text of one value, in a file that [`Json::parse`] has validated.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a str);

/// The members of an object, in the order of the file.
pub struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Json<'a> {
    /// Validates the syntax, the nesting depth and the uniqueness of keys.
    pub fn parse(name: &str, text: &'a str) -> Result<Self> {
        parse_json::<Skipped>(name, text)?;
        Ok(Self(text.trim()))
    }

    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn number(self) -> Option<f64> {
        fast_float2::parse(self.0).ok()
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        serde_json::from_str(self.0).ok().map(|Key(text)| text)
    }

    pub fn items(self) -> Result<Vec<Self>> {
        ensure!(self.is_list(), "expected a list, but found {}", quote_text(self.0));
        let items: List<&RawValue, MAX_JSON_VALUES> = serde_json::from_str(self.0)
            .map_err(|_| format_error!(LimitExceeded: "a list is longer than the limit of {MAX_JSON_VALUES}"))?;
        Ok(items.0.into_iter().map(|item| Self(item.get())).collect())
    }

    pub fn object(self) -> Result<Object<'a>> {
        ensure!(self.is_object(), "expected an object, but found {}", quote_text(self.0));
        Ok(serde_json::Deserializer::from_str(self.0).deserialize_map(Object(Vec::new()))?)
    }
}

impl<'a> Object<'a> {
    pub fn members(&self) -> impl Iterator<Item = (&str, Json<'a>)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    /// The member with this name in any letter case, unless it is `null`. Two are an error.
    pub fn get(&self, name: &str) -> Result<Option<Json<'a>>> {
        let mut matches = self.members().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        match (matches.next(), matches.next()) {
            (Some((first, _)), Some((second, _))) => {
                bail!(
                    "the keys {} and {} differ only in case",
                    quote_text(first),
                    quote_text(second)
                )
            }
            (first, _) => Ok(first.map(|(_, value)| value).filter(|value| value.0 != "null")),
        }
    }

    pub fn require(&self, name: &str) -> Result<Json<'a>> {
        self.get(name)?.ok_or_else(|| format_error!("the key {name:?} is missing"))
    }

    /// The keys that are not among `known`, in quotes.
    pub fn unknown_keys(&self, known: &[&str]) -> impl Iterator<Item = String> {
        let is_known = |key: &str| known.iter().any(|name| key.eq_ignore_ascii_case(name));
        self.members().filter(move |(key, _)| !is_known(key)).map(|(key, _)| quote_text(key))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = members.next_entry::<_, &RawValue>()? {
            self.0.push((key, Json(value.get())));
        }
        Ok(self)
    }
}
