//! Rejects unsupported vendor formats, and names a supported one to export.

use crate::error::{Result, bail};

const EXPORT_ASCII: &str = "export the histogram as ASCII (.dat)";
const EXPORT_CSV: &str = "save the counts as CSV";

/// The extensions, description and advice for each binary format that has no signature.
const BINARY_FORMATS: &[(&str, &str, &str)] = &[
    ("phd thd hhd", "a binary PicoQuant histogram", EXPORT_ASCII),
    ("pt2 pt3 ht2 ht3", "a PicoQuant file of time tags", EXPORT_ASCII),
    ("sdt", "a Becker & Hickl .sdt file", "export the curve from SPCM as ASCII (.asc)"),
    ("cnf", "a Canberra Genie .CNF file", "save it as .TKA or N42"),
    (
        "spc",
        "a binary .Spc file (ORTEC, Galactic or Becker & Hickl)",
        "save it as .Spe or .Chn from ORTEC's programs, and as text from others",
    ),
    ("spe", "a binary .SPE file (Princeton Instruments or LSRM)", EXPORT_CSV),
    ("pcf", "a GADRAS .pcf file", "save it as N42"),
    ("lis", "an ORTEC list-mode file", "save the spectrum as .Spe or .Chn"),
    ("mca mcs", "a binary file of a multichannel analyser", EXPORT_CSV),
    ("fits pha", "a FITS file", EXPORT_CSV),
];

/// The signature, description and advice for each text format that would be misread as a table.
const TEXT_FORMATS: &[(&str, &str, &str)] = &[
    ("\nSPECTRUM____", "an ASCII .Spc file", "save it as .Spe or N42"),
    ("\nA004", "an IEC 1455 file", "save it as .TKA, .Spe or N42"),
];

/// `extension` is in lower case.
pub(super) fn reject_binary(file: &str, extension: &str, bytes: &[u8]) -> Result<()> {
    let is_utf16 = bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]);
    let format = BINARY_FORMATS
        .iter()
        .find(|(extensions, ..)| extensions.split(' ').any(|known| known == extension));
    reject_format(file, format.filter(|_| !is_utf16 && bytes.contains(&0)))
}

pub(super) fn reject_text(file: &str, text: &str) -> Result<()> {
    reject_format(file, TEXT_FORMATS.iter().find(|(signature, ..)| text.contains(signature)))
}

fn reject_format(file: &str, format: Option<&(&str, &str, &str)>) -> Result<()> {
    match format {
        Some((_, name, advice)) => bail!("{file} is {name}, which is not supported: {advice}"),
        None => Ok(()),
    }
}
