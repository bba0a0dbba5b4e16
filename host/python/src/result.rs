//! An analysis result. Its keys, text and report are converted only on access.

use std::sync::Arc;

use host::render::Summary;
use pyo3::prelude::*;
use serde_json::Value;

use crate::error::{Result, render_warnings};

type PageRenderer = Box<dyn Fn() -> host::error::Result<String> + Send + Sync>;

#[pyclass(frozen, module = "lbsda._native")]
pub struct AnalysisResult {
    json: Value,
    summary: Arc<dyn Summary + Send + Sync>,
    render_page: Option<PageRenderer>,
}

impl AnalysisResult {
    pub fn new(summary: impl Summary + Send + Sync + 'static) -> Self {
        Self { json: summary.json(), summary: Arc::new(summary), render_page: None }
    }

    /// For a result that has an HTML report.
    pub fn with_page<S: Summary + Send + Sync + 'static>(
        summary: S,
        render_page: impl Fn(&S) -> host::error::Result<String> + Send + Sync + 'static,
    ) -> Self {
        let (json, summary) = (summary.json(), Arc::new(summary));
        let shared = summary.clone();
        Self { json, summary, render_page: Some(Box::new(move || render_page(&shared))) }
    }
}

#[pymethods]
impl AnalysisResult {
    fn json(&self) -> String {
        self.json.to_string()
    }

    /// One key's JSON.
    fn value(&self, key: &str) -> Option<String> {
        self.json.get(key).map(Value::to_string)
    }

    fn warnings(&self) -> Vec<String> {
        render_warnings(&self.summary.solution().warnings)
    }

    fn text(&self) -> String {
        host::render::text::escape_controls_in_lines(&self.summary.to_string())
    }

    fn page(&self, py: Python) -> Result<Option<String>> {
        Ok(py.detach(|| self.render_page.as_ref().map(|render_page| render_page())).transpose()?)
    }
}
