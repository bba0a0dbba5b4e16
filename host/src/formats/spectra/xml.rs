//! XML as a sequence of elements, within the limit on nesting.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::error::{Context, Result, ensure};
use crate::table::limits::{self, MAX_NESTING};

/// Names are without their namespace prefix.
pub(super) enum Element<'a> {
    Start(&'a str, Attributes<'a>),
    /// With the text since the last start tag, trimmed.
    End(&'a str, &'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Attributes<'a>(&'a BytesStart<'a>);

impl Attributes<'_> {
    /// The value of an attribute; empty if there is none.
    pub fn get(self, name: &str) -> String {
        // The check for repeated names is quadratic in their number.
        let mut attributes = self.0.attributes();
        let mut attributes = attributes.with_checks(false).map_while(Result::ok);
        let attribute = attributes
            .find(|attribute| attribute.key.local_name().as_ref().eq_ignore_ascii_case(name));
        attribute.map_or(String::new(), |attribute| attribute.value.trim().into())
    }
}

/// Calls `visit` at the start and the end of each element. Errors include the line number.
pub(super) fn visit_elements(text: &str, visit: impl FnMut(Element) -> Result<()>) -> Result<()> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    read_events(&mut reader, visit).with_context(|| {
        let before = text.bytes().take(reader.buffer_position() as usize);
        format!("line {}", before.filter(|&byte| byte == b'\n').count() + 1)
    })
}

fn read_events(
    reader: &mut Reader<&[u8]>,
    mut visit: impl FnMut(Element) -> Result<()>,
) -> Result<()> {
    let (mut content, mut depth) = (String::new(), 0);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => {
                depth += 1;
                limits::check_count(depth, MAX_NESTING, "levels of nesting")?;
                content.clear();
                visit(Element::Start(tag.local_name().as_ref(), Attributes(&tag)))?;
            }
            Event::Text(text) => content.push_str(&text),
            Event::CData(text) => content.push_str(&text),
            // .NET writes a line break in a list of numbers as &#xD;. Other entities occur only
            // in names and remarks, which are not read.
            Event::GeneralRef(entity) => {
                content.push(entity.resolve_char_ref().ok().flatten().unwrap_or('&'))
            }
            Event::End(tag) => {
                depth -= 1;
                visit(Element::End(tag.local_name().as_ref(), content.trim()))?;
                content.clear();
            }
            Event::Eof => break,
            _ => {}
        }
    }
    ensure!(depth == 0, "the XML is truncated: {depth} elements are not closed");
    Ok(())
}
