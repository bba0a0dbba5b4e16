//! Nested JSON arrays of numbers, parsed directly into one flat buffer.

use std::fmt;

use nalgebra::Complex;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::visit_items;
use crate::table::limits::{MAX_COLUMNS, MAX_ROWS};
use crate::table::quote_text;

/// A rectangular array. At any level, `{"re": .., "im": ..}` represents a complex array.
#[derive(Default)]
pub struct NumberArray {
    /// The length at each level, from the outside in.
    pub shape: Vec<usize>,
    pub re: Vec<f64>,
    /// May be shorter than `re`; the remaining values are real.
    im: Vec<f64>,
    /// The nesting level of the numbers, once one has been read.
    depth: Option<usize>,
}

impl NumberArray {
    pub fn is_complex(&self) -> bool {
        self.im.iter().any(|&im| im != 0.0)
    }

    pub fn into_complex(self) -> Vec<Complex<f64>> {
        let im = self.im.into_iter().chain(std::iter::repeat(0.0));
        self.re.into_iter().zip(im).map(|(re, im)| Complex::new(re, im)).collect()
    }
}

impl<'de> Deserialize<'de> for NumberArray {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut array = Self::default();
        LevelVisitor { array: &mut array, level: 0, imaginary: None }.deserialize(deserializer)?;
        Ok(array)
    }
}

/// The length of a level whose first list has not ended yet.
const UNKNOWN_LEN: usize = usize::MAX;

struct LevelVisitor<'a> {
    array: &'a mut NumberArray,
    level: usize,
    /// Inside a complex array: whether this is its imaginary part.
    imaginary: Option<bool>,
}

impl<'de> DeserializeSeed<'de> for LevelVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        // `deserialize_f64` is several times faster than `deserialize_any`.
        if self.array.depth == Some(self.level) {
            deserializer.deserialize_f64(self)
        } else {
            deserializer.deserialize_any(self)
        }
    }
}

impl<'de> Visitor<'de> for LevelVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("numbers, in lists or under \"re\" and \"im\"")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        if *self.array.depth.get_or_insert(self.level) != self.level
            || self.array.shape.len() != self.level
        {
            return Err(E::custom("numbers and lists are mixed"));
        }
        if self.imaginary == Some(true) {
            self.array.im.push(value)
        } else {
            self.array.re.push(value)
        }
        Ok(())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { array, level, imaginary } = self;
        if array.shape.len() == level {
            array.shape.push(UNKNOWN_LEN);
        }
        let next = || items.next_element_seed(LevelVisitor { array, level: level + 1, imaginary });
        let len = visit_items(if level == 0 { MAX_ROWS } else { MAX_COLUMNS }, next)?;
        match std::mem::replace(&mut array.shape[level], len) {
            expected if expected == UNKNOWN_LEN || expected == len => Ok(()),
            expected => Err(de::Error::custom(format_args!(
                "a list has {len} entries where those before it have {expected}"
            ))),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut parts: A) -> Result<(), A::Error> {
        let mut next_key = parts.next_key::<String>()?;
        // A dependency enables serde_json's `arbitrary_precision`, with which `deserialize_any`
        // presents a number as a map with one private key.
        if next_key.as_ref().is_some_and(|key| key.starts_with("$serde_json")) {
            let text: String = parts.next_value()?;
            return self.visit_f64(serde_json::from_str(&text).map_err(de::Error::custom)?);
        }
        let Self { array, level, imaginary: None } = self else {
            return Err(de::Error::custom("numbers and lists are mixed"));
        };
        let start = array.re.len();
        array.im.resize(start, 0.0);
        let mut key_counts = [0, 0];
        while let Some(key) = next_key {
            match ["re", "im"].iter().position(|name| key.eq_ignore_ascii_case(name)) {
                Some(part) => {
                    key_counts[part] += 1;
                    parts.next_value_seed(LevelVisitor {
                        array,
                        level,
                        imaginary: Some(part == 1),
                    })?;
                }
                None => {
                    let key = quote_text(&key);
                    return Err(de::Error::custom(format_args!(
                        "unknown key {key} in a complex array"
                    )));
                }
            }
            next_key = parts.next_key()?;
        }
        if key_counts == [1, 1] {
            Ok(())
        } else {
            Err(de::Error::custom("a complex array needs \"re\" and \"im\", once each"))
        }
    }
}
