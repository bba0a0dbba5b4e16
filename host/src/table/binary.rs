//! Rejects unsupported binary formats, and names a conversion for each.

use crate::error::{Result, bail, ensure};

/// The magic bytes, name and conversion of each format that a generic message would not help with.
const FORMATS: &[(&[u8], &str, &str)] = &[
    (
        b"\xd0\xcf\x11\xe0",
        "an old (.xls) or password-protected Office file",
        "save it as .xlsx or CSV, without a password",
    ),
    (b"\x93NUMPY", "a NumPy array (.npy)", "save it with numpy.savetxt"),
    (b"\x89HDF", "an HDF5 file", "save the table as CSV"),
    (b"MATLAB 5.0 MAT", "a MATLAB file (.mat)", "save the table with writetable or writematrix"),
    (b"\x80\x04", "a Python pickle", "save the data with json.dump, or as CSV"),
    (b"\x80\x05", "a Python pickle", "save the data with json.dump, or as CSV"),
    (b"PQTTTR\0", "a PicoQuant time-tag file (.ptu)", "export the histogram or the counts as text"),
    (b"PQHISTO\0", "a PicoQuant histogram (.phu)", "export it as text"),
    (b"\x1f\x8b", "compressed with gzip", "decompress it first"),
    (b"%PDF-", "a PDF document", "save the table as CSV"),
    (b"{\\rtf", "a rich-text document (.rtf)", "save it as plain text"),
];

/// An upper bound on the length of the magic bytes in [`FORMATS`].
pub(super) const MAGIC_LEN: u64 = 16;

pub(super) fn reject_known_format(file: &str, magic: &[u8]) -> Result<()> {
    match FORMATS.iter().find(|(prefix, ..)| magic.starts_with(prefix)) {
        Some((_, format, conversion)) => {
            bail!("{file} is {format}, which is not supported: {conversion}")
        }
        None => Ok(()),
    }
}

pub(super) fn ensure_text(file: &str, text: &str) -> Result<()> {
    ensure!(
        !text.contains('\0'),
        "{file} is not a text file (it contains zero bytes): save it as CSV or text, in UTF-8"
    );
    Ok(())
}
