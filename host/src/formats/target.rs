//! Target states by name, and from files.

use lbsda_core::quantum::Entangled;
use nalgebra::Complex;

use super::tomography::{Apparatus, Array};
use crate::error::{Context, Result, bail, ensure};
use crate::linalg::folded::Ket;
use crate::model::experiment::{MAX_DIM, MAX_LEVELS, MAX_QUBITS, normalize_ket};
use crate::model::target::Target;
use crate::table::json::{Json, is_json};
use crate::table::limits::{self, TableLimits};
use crate::table::{Document, Table, parse_complex, quote_text};

impl Target {
    /// A Bell state, `ghz` or `w` of so many qubits, letters such as `HV`, or bits such as `01`.
    pub fn from_qubit_name(name: &str, qubits: usize, apparatus: &Apparatus) -> Result<Self> {
        let entangled = |state: Entangled, qubits: usize| {
            ensure!(qubits >= 2, "{name} is a state of two or more qubits");
            let amplitudes = state.amplitudes::<f64>(1 << qubits).map(Complex::from);
            Ok(Self::Pure(Ket::from_iterator(1 << qubits, amplitudes)))
        };
        let bare = name.strip_prefix('|').map_or(name, |ket| ket.trim_end_matches(['>', '⟩']));
        let letter = |letter: char| match "01+-".find(letter) {
            Some(bit) => apparatus.polarization(['H', 'V', 'D', 'A'][bit]),
            None => apparatus.polarization(letter),
        };
        let letters: Option<Vec<_>> = bare.chars().map(letter).collect();
        match (bare.to_lowercase().as_str(), letters) {
            ("phi+", _) => entangled(Entangled::PhiPlus, 2),
            ("phi-", _) => entangled(Entangled::PhiMinus, 2),
            ("psi+", _) => entangled(Entangled::PsiPlus, 2),
            ("psi-", _) => entangled(Entangled::PsiMinus, 2),
            ("ghz", _) => entangled(Entangled::PhiPlus, qubits),
            ("w", _) => entangled(Entangled::W, qubits),
            (_, Some(letters)) if !letters.is_empty() => {
                limits::check_count(letters.len(), MAX_QUBITS, "qubits")?;
                let kets =
                    letters.iter().map(|letter| Ket::from_column_slice(letter.ket().as_slice()));
                let one = Ket::from_element(1, Complex::ONE);
                Ok(Self::Pure(kets.fold(one, |all, ket| all.kronecker(&ket))))
            }
            _ => {
                unknown(name, "phi+, phi-, psi+, psi-, ghz, w, letters such as HV, bits such as 01")
            }
        }
    }

    /// `vacuum`, `fock:N`, `coherent:α`, `cat:α`, `odd-cat:α`, or `squeezed:r`.
    pub fn from_optical_name(name: &str) -> Result<Self> {
        // Far past the largest cutoff, so that normalising does not inflate a fidelity.
        const LEVELS: usize = 4 * MAX_LEVELS;
        let lowered = name.to_lowercase();
        let (kind, text) = lowered.split_once(':').unwrap_or((&lowered, ""));
        let size = |limit: f64| {
            let size = parse_complex(text).filter(|size| size.norm_sqr() <= limit * limit);
            size.with_context(|| format!("{kind} needs a number up to {limit}, as in {kind}:1"))
        };
        // Each amplitude is `ratio(n)` times the one `stride` levels below it.
        let ladder = |first: usize, stride: usize, ratio: &dyn Fn(f64) -> Complex<f64>| {
            let mut amplitudes = vec![Complex::ZERO; LEVELS];
            amplitudes[first] = Complex::ONE;
            for n in (first + stride..LEVELS).step_by(stride) {
                amplitudes[n] = amplitudes[n - stride] * ratio(n as f64);
            }
            normalize_ket(&amplitudes).map(Self::Pure)
        };
        match kind {
            "vacuum" => ladder(0, LEVELS, &|_| Complex::ZERO),
            "fock" => {
                let photons = text.parse().ok().filter(|&photons| photons < MAX_LEVELS);
                let photons =
                    photons.context("fock needs a whole number below 64, as in fock:1")?;
                ladder(photons, LEVELS, &|_| Complex::ZERO)
            }
            "coherent" => size(8.0).and_then(|alpha| ladder(0, 1, &|n| alpha / n.sqrt())),
            "cat" | "odd-cat" => {
                let square = size(8.0)?.powi(2);
                ladder(usize::from(kind != "cat"), 2, &|n| square / (n * (n - 1.0)).sqrt())
            }
            "squeezed" => {
                let (r, angle) = size(2.0)?.to_polar();
                ladder(0, 2, &|n| -Complex::from_polar(r.tanh(), angle) * (1.0 - 1.0 / n).sqrt())
            }
            _ => unknown(name, "vacuum, fock:N, coherent:α, cat:α, odd-cat:α, squeezed:r"),
        }
    }

    /// A ket or a density matrix, as a table or as JSON such as `--json` prints.
    pub fn parse(file: &str, document: Document) -> Result<Self> {
        Self::from_rows(&parse_rows(file, document)?).context(file.to_owned())
    }
}

fn unknown(name: &str, known: &str) -> Result<Target> {
    bail!("{} is no file, nor one of {known}", quote_text(name))
}

/// The rows of a complex matrix, from a table or from JSON.
pub fn parse_rows(file: &str, document: Document) -> Result<Vec<Vec<Complex<f64>>>> {
    if let Some(text) = document.text().filter(|text| is_json(text)) {
        rows_of_json(Json::parse(file, text)?).context(file.to_owned())
    } else {
        let table = Table::from_document(file, document, TableLimits::square(MAX_DIM))?;
        let width = table.columns().column_count();
        let rows = table.rows().map(|row| (0..width).map(|at| row.parse_complex(at)).collect());
        rows.collect()
    }
}

fn rows_of_json(json: Json) -> Result<Vec<Vec<Complex<f64>>>> {
    let rows = |value: Json| -> Result<Vec<Vec<_>>> {
        let array = Array::from_json(value)?;
        array.items().iter().map(|row| row.items().iter().map(Array::complex).collect()).collect()
    };
    if !json.is_object() {
        return rows(json);
    }
    let mut parts = json.object()?;
    if let Some(estimate) = parts.get("estimate")? {
        if !estimate.is_object() {
            return rows(estimate);
        }
        parts = estimate.object()?;
    }
    let real = parts.get("re")?.context("expected a list, or an object with \"re\" and \"im\"")?;
    let mut entries = rows(real)?;
    if let Some(imaginary) = parts.get("im")?.map(rows).transpose()? {
        let (re, im) = (entries.iter().map(Vec::len), imaginary.iter().map(Vec::len));
        ensure!(re.eq(im), "re and im differ in shape");
        for (entry, part) in entries.iter_mut().flatten().zip(imaginary.concat()) {
            *entry += part * Complex::I;
        }
    }
    Ok(entries)
}
