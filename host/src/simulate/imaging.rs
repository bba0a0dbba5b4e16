//! The paper's Poisson inverse problem: a phantom seen through random masks.

use lbsda_core::linalg::slices::{add_scaled, dot};
use rand_core::Rng;

use crate::model::problem::Problem;
use crate::statistics::sampling::draw_poisson;

/// Shepp and Logan's head: the density, half-axes, centre and tilt in degrees of each ellipse.
const ELLIPSES: [(f64, [f64; 2], [f64; 2], f64); 10] = [
    (2.0, [0.69, 0.92], [0.0, 0.0], 0.0),
    (-0.98, [0.6624, 0.874], [0.0, -0.0184], 0.0),
    (-0.02, [0.11, 0.31], [0.22, 0.0], -18.0),
    (-0.02, [0.16, 0.41], [-0.22, 0.0], 18.0),
    (0.01, [0.21, 0.25], [0.0, 0.35], 0.0),
    (0.01, [0.046, 0.046], [0.0, 0.1], 0.0),
    (0.01, [0.046, 0.046], [0.0, -0.1], 0.0),
    (0.01, [0.046, 0.023], [-0.08, -0.605], 0.0),
    (0.01, [0.023, 0.023], [0.0, -0.605], 0.0),
    (0.01, [0.023, 0.046], [0.06, -0.605], 0.0),
];

/// The Shepp-Logan phantom times 1,000, on `side` × `side` points that span [−1, 1]², from the top.
pub fn phantom(side: usize) -> Vec<f64> {
    let coordinate = |index: usize| 2.0 * index as f64 / (side - 1) as f64 - 1.0;
    let density = |x: f64, y: f64| {
        let inside = ELLIPSES.iter().filter(|(_, [a, b], [x0, y0], tilt)| {
            let ((sin, cos), dx, dy) = (tilt.to_radians().sin_cos(), x - x0, y - y0);
            ((dx * cos + dy * sin) / a).hypot((dy * cos - dx * sin) / b) <= 1.0
        });
        inside.fold(0.0, |sum, ellipse| sum + 1e3 * ellipse.0)
    };
    (0..side * side)
        .map(|pixel| density(coordinate(pixel % side), -coordinate(pixel / side)))
        .collect()
}

/// The measurements with counts, as a problem on the simplex.
pub struct Exposure {
    /// One row per measurement with counts: its mask, each pixel divided by its column's sum.
    pub rows: Vec<f64>,
    pub counts: Vec<f64>,
    /// The elementwise product of this and a point of the simplex is the image.
    pub brightness: Vec<f64>,
}

impl Exposure {
    /// Measures an image `masks` times, or until `max_rows` measurements have counts.
    /// Each entry of a mask is 0 or 1/`masks`, with equal probability.
    pub fn new(image: &[f64], masks: usize, max_rows: usize, rng: &mut impl Rng) -> Self {
        let d = image.len();
        let (mut rows, mut counts) = (Vec::new(), Vec::new());
        let (mut mask, mut open_counts) = (vec![0.0; d], vec![0.0; d]);
        for _ in 0..masks {
            for pixels in mask.chunks_mut(32) {
                let bits = rng.next_u32();
                for (bit, pixel) in pixels.iter_mut().enumerate() {
                    *pixel = f64::from(bits >> bit & 1);
                }
            }
            add_scaled(&mut open_counts, 1.0, &mask);
            let count =
                draw_poisson(dot(&mask, image) / masks as f64, rng).expect("the image is finite");
            if count > 0.0 {
                rows.extend_from_slice(&mask);
                counts.push(count);
            }
            if counts.len() == max_rows {
                break;
            }
        }
        // A common factor changes no solution. Near 1 and rounded, the rows fit in a problem file.
        let mean_open_count = open_counts.iter().sum::<f64>() / d as f64;
        let factors: Vec<f64> = open_counts
            .iter()
            .map(|open| (1e7 * mean_open_count / open.max(1.0)).round() / 1e7)
            .collect();
        for row in rows.chunks_exact_mut(d) {
            row.iter_mut().zip(&factors).for_each(|(entry, factor)| *entry *= factor);
        }
        let scale = counts.iter().sum::<f64>() * masks as f64 / mean_open_count;
        Self { rows, counts, brightness: factors.iter().map(|factor| scale * factor).collect() }
    }

    pub fn into_problem(self) -> Problem {
        Problem::from_rows(self.brightness.len(), self.rows, self.counts)
    }
}
