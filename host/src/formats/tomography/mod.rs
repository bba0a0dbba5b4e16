//! Detects the format of a tomography file from its content, and parses it. [`memory`] takes the
//! same data without a file.

mod apparatus;
mod array;
mod kwiat;
mod labelled;
mod letters;
pub mod memory;
mod notes;
mod pauli;
mod process;

pub use self::apparatus::{Apparatus, ReadoutError, crosstalk_matrix};
pub use self::array::Array;
use self::kwiat::assignments;
use self::kwiat::conf::Conf;
use self::labelled::unassigned::assign_roles;
pub use self::pauli::{PAULI_AXES, pauli_experiment};
pub use self::process::Prepared;
use crate::error::{Context, Result, bail, ensure};
use crate::model::experiment::{Experiment, MAX_OUTCOMES};
use crate::table::json::{Json, is_json};
use crate::table::limits::{MAX_MEASUREMENT_BYTES, TableLimits};
use crate::table::{Document, Table, parse_sheet_name, quote_text};

const NANOSECOND: f64 = 1e-9;

/// An unparsed file of counts.
pub struct TomographyFile {
    pub name: String,
    contents: Contents,
    /// The text after `#` in the file name, which selects one experiment of a JSON file.
    part: Option<String>,
    /// The settings of the associated Quantum-Tomography conf file.
    conf: Option<Conf>,
}

enum Contents {
    Document(Document),
    Table(Box<Table>),
}

impl TomographyFile {
    pub fn new(name: String, text: String) -> Self {
        Self::from_document(name, Document::Text(text))
    }

    pub fn from_document(name: String, document: Document) -> Self {
        Self { name, contents: Contents::Document(document), part: None, conf: None }
    }

    /// Wraps a table in memory, such as a data frame.
    pub fn from_table(table: Table) -> Self {
        let name = table.columns().file().to_owned();
        Self { name, contents: Contents::Table(Box::new(table)), part: None, conf: None }
    }

    /// Selects the `part` that follows `#` in the file name.
    pub fn with_part(self, part: Option<&str>) -> Result<Self> {
        let name = &self.name;
        ensure!(
            part.is_none() || is_json(self.text()) || parse_sheet_name(name).is_some(),
            "{name}: # selects a part of a workbook or a JSON file only"
        );
        self.check_size()?;
        Ok(Self { part: part.map(String::from), ..self })
    }

    /// Whether this is a Quantum-Tomography conf file: settings without counts.
    pub fn is_conf(&self) -> bool {
        !is_json(self.text()) && assignments::is_conf(self.text())
    }

    pub fn with_conf(self, conf: &Self) -> Result<Self> {
        Ok(Self { conf: Some(assignments::parse(&conf.name, conf.text())?), ..self })
    }

    /// Parses a file that contains exactly one experiment.
    pub fn parse(self, apparatus: &Apparatus) -> Result<Experiment> {
        let name = self.name.clone();
        let mut experiments = self.parse_all(apparatus)?;
        let count = experiments.len();
        ensure!(count == 1, "{name} contains {count} experiments: select one, as in '{name}#1'");
        Ok(experiments.remove(0).1)
    }

    /// Returns every experiment with its name. Qiskit's composite experiments contain several.
    pub fn parse_all(self, apparatus: &Apparatus) -> Result<Vec<(String, Experiment)>> {
        self.check_text()?;
        let (name, text) = (&self.name, self.text());
        if is_json(text) {
            let experiments = self.parse_json(apparatus)?;
            if let Some((name, _)) = experiments.iter().find(|(_, e)| !e.preparations.is_empty()) {
                bail!("{name}: p_idx marks process tomography, which `lbsda process` reads");
            }
            return Ok(experiments);
        }
        let experiment = if assignments::is_format(text) {
            self.reject_column_choices(apparatus)?;
            let conf = assignments::parse(name, text)?.with_defaults(self.conf.clone());
            kwiat::matrix::read_assignments(conf, apparatus).context(name.clone())?
        } else {
            self.read_state_table(apparatus)?
        };
        Ok(vec![(name.clone(), apparatus.apply(experiment).context(name.clone())?)])
    }

    /// Empty for a sheet or a table in memory.
    fn text(&self) -> &str {
        match &self.contents {
            Contents::Document(document) => document.text().unwrap_or_default(),
            Contents::Table(_) => "",
        }
    }

    /// Only Qiskit's `memory` lists, which are skipped, may make a file exceed the limit.
    fn check_size(&self) -> Result<()> {
        let text = self.text();
        ensure!(
            text.len() <= MAX_MEASUREMENT_BYTES + 1 || is_json(text) && text.contains("\"memory\""),
            LimitExceeded: "{} is larger than the limit of {} MiB",
            self.name,
            MAX_MEASUREMENT_BYTES >> 20
        );
        Ok(())
    }

    /// Checks the size, and rejects formats for which a parse error would be misleading.
    fn check_text(&self) -> Result<()> {
        self.check_size()?;
        let (name, text) = (&self.name, self.text());
        ensure!(
            !["<?xml", "<!DOCTYPE", "<!doctype", "<html"].iter().any(|tag| text.starts_with(tag)),
            "{name} is XML or HTML, but tomography counts must be a table or JSON"
        );
        let mut comments = text.lines().take_while(|line| line.starts_with('#'));
        ensure!(
            !comments.any(|line| line.starts_with("## Columns")),
            "{name} is a pyGSTi data set of gate sequences, which is not supported"
        );
        Ok(())
    }

    fn reject_column_choices(&self, apparatus: &Apparatus) -> Result<()> {
        let has_choices = !apparatus.columns.columns.is_empty();
        ensure!(!has_choices, "{} is not a table, so {OPT_COLUMN} does not apply", self.name);
        Ok(())
    }

    /// Returns the named experiments, or only the one that `FILE#2` selects.
    fn parse_json(&self, apparatus: &Apparatus) -> Result<Vec<(String, Experiment)>> {
        self.reject_column_choices(apparatus)?;
        let (name, conf) = (&self.name, self.conf.clone());
        let json = Json::parse(name, self.text())?;
        let mut experiments = read_json(json, conf, apparatus).context(name.clone())?;
        let count = experiments.len();
        if let Some(part) = &self.part {
            let number = part.parse().ok().filter(|number| (1..=count).contains(number));
            let number: usize = number.with_context(|| {
                let part = quote_text(part);
                format!("{name}: {part} is not the number of an experiment, from 1 to {count}")
            })?;
            experiments = vec![experiments.swap_remove(number - 1)];
        }
        let is_single = experiments.len() == 1;
        let names = (1..).map(|n| if is_single { name.clone() } else { format!("{name}#{n}") });
        Ok(names.zip(experiments).collect())
    }

    fn parse_table(&self) -> Result<Table> {
        let limits = TableLimits::rows(MAX_OUTCOMES);
        let mut table = match &self.contents {
            Contents::Document(Document::Text(text)) => Table::parse(&self.name, text, limits)?,
            Contents::Document(Document::Sheet(sheet)) => {
                Table::from_document(&self.name, Document::Sheet(sheet.clone()), limits)?
            }
            Contents::Table(table) => (**table).clone(),
        };
        table.remove_summary_rows()?;
        table.fill_group_labels(|cell| letters::is_letters(cell) || pauli::is_basis(cell));
        Ok(table)
    }

    fn read_state_table(&self, apparatus: &Apparatus) -> Result<Experiment> {
        let mut table = self.parse_table()?;
        let roles = assign_roles(&mut table, &apparatus.columns, labelled::ROLES)?;
        let is_labelled = labelled::has_setting_names(&roles) || roles.choices().count() > 0;
        let mut experiment = if !is_labelled && kwiat::matrix::is_format(&table) {
            let conf = self.conf.clone().unwrap_or_default();
            kwiat::matrix::read_table(&table, &roles, conf, apparatus)?
        } else {
            let mut experiment = match pauli::table::find_basis_column(&table, &roles) {
                Some(basis) => pauli::table::read(&table, roles, basis)?,
                None => labelled::read(&table, roles, apparatus)?,
            };
            let warning = "the conf file was not used: it is for Quantum-Tomography's formats";
            experiment.warnings.extend(self.conf.is_some().then(|| warning.into()));
            experiment
        };
        notes::add_table_notes(&mut experiment, &table);
        Ok(experiment)
    }
}

fn read_json(json: Json, conf: Option<Conf>, apparatus: &Apparatus) -> Result<Vec<Experiment>> {
    if json.is_object() {
        let object = json.object()?;
        if object.get("measurement_states")?.is_some() {
            return Ok(vec![apparatus.apply(kwiat::json::read(&object, conf, apparatus)?)?]);
        }
        if object.get("domain")?.is_some() {
            bail!("this is a problem file, which `lbsda solve` reads");
        }
        if labelled::json::is_format(&object) {
            return Ok(vec![labelled::json::read(&object, apparatus)?]);
        }
    }
    pauli::json::read(json, apparatus)
}
