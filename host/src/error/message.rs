//! Text that refers to options by id, so that each front end can spell them.

use std::fmt::{self, Display, Write};
use std::ops::Deref;

use serde::{Serialize, Serializer};

use super::OptionId;

/// How a front end spells an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `--live-time`
    CommandLine,
    /// `live_time`
    Python,
}

/// The text of an error, a warning or a note.
///
/// Formatting one message or error into another with [`message!`](super::message) keeps its option
/// ids. `format!`, `Deref` and `Serialize` give plain text in the command line's spelling.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Message {
    text: String,
    /// The byte offset in `text` of each option's flag, in ascending order.
    options: Vec<(usize, OptionId)>,
}

impl Message {
    pub fn new(content: impl Display) -> Self {
        Self::from_arguments(format_args!("{content}"))
    }

    pub fn from_arguments(arguments: fmt::Arguments) -> Self {
        let mut message = Self::default();
        message.write_fmt(arguments).expect("a Display implementation returned an error");
        message
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn render(&self, spelling: Spelling) -> String {
        match spelling {
            Spelling::CommandLine => self.text.clone(),
            Spelling::Python => (self.parts())
                .map(|(text, option)| {
                    text.to_owned() + &option.map(OptionId::keyword).unwrap_or_default()
                })
                .collect(),
        }
    }

    /// Each run of plain text, with the option that follows it.
    fn parts(&self) -> impl Iterator<Item = (&str, Option<OptionId>)> {
        let mut start = 0;
        let ends = self.options.iter().map(|&(offset, option)| (offset, Some(option)));
        ends.chain([(self.text.len(), None)]).map(move |(end, option)| {
            let text = &self.text[start..end];
            start = end + option.map_or(0, |option| option.flag().len());
            (text, option)
        })
    }
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.options.extend(OptionId::from_flag_address(text).map(|id| (self.text.len(), id)));
        self.text.push_str(text);
        Ok(())
    }
}

impl Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.parts().try_for_each(|(text, option)| {
            formatter.write_str(text)?;
            option.map_or(Ok(()), |option| option.fmt(formatter))
        })
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.text, formatter)
    }
}

impl Deref for Message {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Message {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, options: Vec::new() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}
