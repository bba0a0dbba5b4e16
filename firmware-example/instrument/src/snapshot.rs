//! A copy of an estimate, which stays unchanged while the host reads it over several requests.

use lbsda_protocol::{Numbers, Refusal, Reply};

pub struct EstimateSnapshot<'a> {
    pub point: &'a mut [f32],
    pub is_set: bool,
}

impl<'a> EstimateSnapshot<'a> {
    pub fn new(point: &'a mut [f32]) -> Self {
        Self { point, is_set: false }
    }

    pub fn set(&mut self, point: Option<&[f32]>) {
        self.is_set = point.inspect(|point| self.point.copy_from_slice(point)).is_some();
    }

    pub fn read(&self, first: usize) -> Result<Reply, Refusal> {
        let rest = self.point.get(first..).filter(|_| self.is_set).ok_or(Refusal::NotReady)?;
        Ok(Reply::Numbers(rest.iter().copied().take(Numbers::new().capacity()).collect()))
    }
}
