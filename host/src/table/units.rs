//! Parses the units in column names, unit rows and headings.

use std::f64::consts::{PI, TAU};

/// What a unit measures. Each has a base unit, in which [`Unit::scale`] is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// In seconds.
    Time,
    /// In events per second.
    Rate,
    /// In radians.
    Angle,
    /// In keV.
    Energy,
    /// In nanometres.
    Length,
    /// In watts.
    Power,
    /// Events or channels.
    Count,
    /// A fraction, so `%` has the scale 0.01.
    Fraction,
    /// `a.u.`, `normalised`, volts or a currency: a scale that is unrelated to event counts.
    Arbitrary,
}

impl Dimension {
    /// Some units of this dimension, for a message.
    pub(super) fn examples(self) -> &'static [&'static str] {
        match self {
            Self::Time => &["s", "ms", "ns", "min"],
            Self::Rate => &["Hz", "1/s", "cpm"],
            Self::Angle => &["deg", "rad"],
            Self::Energy => &["keV", "MeV"],
            Self::Length => &["nm"],
            Self::Power => &["mW"],
            Self::Count => &["counts"],
            Self::Fraction => &["%"],
            Self::Arbitrary => &["a.u."],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// A value times this is in the base unit of the dimension.
    pub scale: f64,
}

/// Symbols that take an SI prefix, in lower case.
const PREFIXED: &[(&str, Dimension, f64)] = &[
    ("s sec secs second seconds sek sekunde sekunden seconde secondes", Dimension::Time, 1.0),
    ("hz hertz cps c/s", Dimension::Rate, 1.0),
    ("ev", Dimension::Energy, 1e-3),
    ("w", Dimension::Power, 1.0),
    ("v", Dimension::Arbitrary, 1.0),
    ("counts count cts cnts", Dimension::Count, 1.0),
];

const UNPREFIXED: &[(&str, Dimension, f64)] = &[
    ("min mins minute minutes minuten", Dimension::Time, 60.0),
    ("h hr hrs hour hours", Dimension::Time, 3600.0),
    ("day days", Dimension::Time, 86400.0),
    ("cpm", Dimension::Rate, 1.0 / 60.0),
    ("° º ˚ deg degs degree degrees degré degrés grados gradi", Dimension::Angle, PI / 180.0),
    ("rad radian radians", Dimension::Angle, 1.0),
    ("mrad", Dimension::Angle, 1e-3),
    ("π pi πrad pirad", Dimension::Angle, PI),
    ("turn turns cycles", Dimension::Angle, TAU),
    ("nm", Dimension::Length, 1.0),
    ("µm um", Dimension::Length, 1e3),
    ("cnt ct c # n events clicks photons pairs coincidences", Dimension::Count, 1.0),
    ("imp impulse pulses ch chn channel channels bin bins - – 1", Dimension::Count, 1.0),
    ("% percent pct", Dimension::Fraction, 0.01),
    (
        "au arb arbu arbunit arbunits arbitrary arbitraryunits rel relative",
        Dimension::Arbitrary,
        1.0,
    ),
    ("norm normalised normalized usd eur gbp chf jpy $ € £ ¥", Dimension::Arbitrary, 1.0),
];

const PREFIXES: &[(&str, f64)] = &[
    ("f femto", 1e-15),
    ("p pico", 1e-12),
    ("n nano", 1e-9),
    ("µ u micro", 1e-6),
    ("m milli", 1e-3),
    ("k kilo", 1e3),
    ("mega", 1e6),
    ("g giga", 1e9),
];

/// No unit is longer. Names and cells of any length are passed to [`Unit::parse`].
const MAX_UNIT_BYTES: usize = 40;

impl Unit {
    /// Parses a unit such as `ms`, `keV`, `°`, `s^-1` or `counts per minute`.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_UNIT_BYTES {
            return None;
        }
        let text = text.trim();
        let text = ["in ", "In "].iter().find_map(|word| text.strip_prefix(word)).unwrap_or(text);
        let mut symbol = text.to_lowercase().replace('μ', "µ").replace('¹', "1");
        symbol = symbol.replace("per ", "/").replace("per_", "/").replace(['−', '⁻'], "-");
        symbol.retain(|c| !" _^{}()*·".contains(c));
        let has_capital_m = text.trim_start_matches(['(', '{']).starts_with('M');
        Self::parse_simple(&symbol, has_capital_m)
            .or_else(|| Self::parse_rate(&symbol, has_capital_m))
    }

    fn parse_simple(symbol: &str, has_capital_m: bool) -> Option<Self> {
        let symbol = &symbol.replace('.', "");
        let contains = |words: &str, word: &str| words.split(' ').any(|known| known == word);
        let mut units = PREFIXED.iter().chain(UNPREFIXED);
        if let Some(&(_, dimension, scale)) = units.find(|(words, ..)| contains(words, symbol)) {
            return Some(Self { dimension, scale });
        }
        PREFIXED.iter().find_map(|&(base_units, dimension, scale)| {
            base_units.split(' ').find_map(|base_unit| {
                let prefix = symbol.strip_suffix(base_unit)?;
                let &(_, factor) = PREFIXES.iter().find(|(words, _)| contains(words, prefix))?;
                // Case matters only where both prefixes are in use: `MS` is ms, and `mev` is MeV.
                let is_mega = prefix == "m"
                    && match dimension {
                        Dimension::Energy => true,
                        Dimension::Rate | Dimension::Count => has_capital_m,
                        _ => false,
                    };
                Some(Self { dimension, scale: scale * if is_mega { 1e6 } else { factor } })
            })
        })
    }

    /// Parses events per time, such as `1/s`, `cts/10s`, `s-1` or `countss-1`.
    fn parse_rate(symbol: &str, has_capital_m: bool) -> Option<Self> {
        let parse_scale = |symbol: &str, dimension| {
            let unit = Self::parse_simple(symbol, has_capital_m)?;
            (unit.dimension == dimension).then_some(unit.scale)
        };
        let parse_quotient = |events: &str, time: &str| {
            let (multiplier, time) = time.split_at(time.find(char::is_alphabetic)?);
            let multiplier = if multiplier.is_empty() { 1.0 } else { multiplier.parse().ok()? };
            let events =
                if events.is_empty() { 1.0 } else { parse_scale(events, Dimension::Count)? };
            let scale: f64 = events / (multiplier * parse_scale(time, Dimension::Time)?);
            (scale.is_finite() && scale > 0.0).then_some(Self { dimension: Dimension::Rate, scale })
        };
        if let Some((events, time)) = symbol.split_once('/') {
            return parse_quotient(events, time);
        }
        let product = symbol.strip_suffix("-1")?;
        let mut splits = product.char_indices().map(|(index, _)| product.split_at(index));
        splits.find_map(|(events, time)| parse_quotient(events, time))
    }
}
