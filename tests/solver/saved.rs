//! Saving and restoring the streaming estimators.

use lbsda_core::operator::Ket;
use lbsda_core::quantum::Polarization::{self, A, D, H, L, R, V};
use lbsda_core::{Error, Hermitian, LbSda, Simplex, Stream};
use nalgebra::{Complex, Matrix2, Vector2, Vector3};

use crate::random::Random;
use crate::states::cast;

type Qubits = Hermitian<f32, 4>;

macro_rules! assert_restore_is_exact {
    ($original:expr, $restored:expr) => {
        let random = &mut Random::new(1);
        let mut original = $original;
        for events in [0, 1, 62, 1, 1000] {
            let mut restored = $restored;
            restored.restore(original.save(&mut [0; 600]).unwrap()).unwrap();
            for _ in 0..events {
                let ket: Vec<Complex<f32>> = cast(&random.ket(4, true));
                original.push(&Ket(&ket)).unwrap();
                restored.push(&Ket(&ket)).unwrap();
            }
            assert_eq!(restored.save(&mut [0; 600]), original.save(&mut [0; 600]));
            assert_eq!(restored.estimate(), original.estimate());
        }
    };
}

#[test]
fn restored_estimator_continues_bit_for_bit() {
    assert_restore_is_exact!(LbSda::<Qubits>::new(), LbSda::<Qubits>::new().with_batch(9));
    assert_restore_is_exact!(LbSda::<Qubits>::new().with_batch(5), LbSda::<Qubits>::new());
    assert_restore_is_exact!(Stream::<Qubits>::new().with_half_life(300), Stream::<Qubits>::new());
}

#[test]
fn rejects_corrupt_or_incompatible_bytes() {
    let mut stream = Stream::<Simplex<f32, 2>>::new();
    stream.push(&Vector2::new(0.9, 0.2)).unwrap();
    let bytes = stream.save(&mut [0; 256]).unwrap().to_vec();
    assert_eq!(bytes.len(), stream.saved_len());
    assert_eq!(stream.save(&mut vec![0; bytes.len() - 1]), Err(Error::BufferTooSmall));

    let mut other = Stream::<Simplex<f32, 2>>::new();
    for bit in 0..8 * bytes.len() {
        let mut corrupted = bytes.clone();
        corrupted[bit / 8] ^= 1 << (bit % 8);
        assert!(other.restore(&corrupted).is_err(), "bit {bit}");
        assert_eq!(other.restore(&bytes[..bit / 8]), Err(Error::Corrupt));
    }
    assert_eq!(other.estimate(), Vector2::new(0.5, 0.5));
    assert_eq!(LbSda::<Simplex<f32, 2>>::new().restore(&bytes), Err(Error::Incompatible));
    assert_eq!(Stream::<Simplex<f32, 3>>::new().restore(&bytes), Err(Error::Incompatible));
    assert_eq!(Stream::<Simplex<f64, 2>>::new().restore(&bytes), Err(Error::Incompatible));
}

/// An independent implementation of zlib's CRC-32.
fn compute_crc32(bytes: &[u8]) -> [u8; 4] {
    let mut crc = u32::MAX;
    for bit in bytes.iter().flat_map(|byte| (0..8).map(move |index| u32::from(byte >> index & 1))) {
        crc = if (crc ^ bit) & 1 == 1 { crc >> 1 ^ 0xEDB8_8320 } else { crc >> 1 };
    }
    (!crc).to_le_bytes()
}

#[test]
fn random_payload_with_valid_checksum_does_not_panic() {
    assert_eq!(compute_crc32(b"123456789"), 0xCBF4_3926_u32.to_le_bytes());
    let random = &mut Random::new(2);
    let ket: Vec<Complex<f32>> = cast(&random.ket(4, true));
    let mut original = Stream::<Qubits>::new();
    original.push(&Ket(&ket)).unwrap();
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut bytes = original.save(&mut [0; 600]).unwrap().to_vec();
        bytes.truncate(bytes.len() - 4);
        for _ in 0..1 + random.below(30) {
            let index = 12 + random.below(bytes.len() - 12);
            bytes[index] = random.below(256) as u8;
        }
        bytes.extend(compute_crc32(&bytes));
        let mut stream = Stream::<Qubits>::new();
        if stream.restore(&bytes).is_ok() {
            accepted += 1;
            (0..5).for_each(|_| _ = stream.push(&Ket(&ket)));
            stream.flush();
        }
    }
    assert!(accepted > 2000, "only {accepted} states were tried");
}

/// Restores bytes that release 0.1.0 wrote, checks that no byte of them is lost, and returns the estimator.
macro_rules! restore_file {
    ($estimator:ty, $file:literal) => {{
        let (bytes, mut estimator) = (include_bytes!($file), <$estimator>::new());
        estimator.restore(bytes).unwrap();
        assert_eq!(estimator.save(&mut [0; 256]).unwrap(), bytes);
        estimator
    }};
}

#[test]
fn restores_version_1_stream() {
    let kets = [H, V, D, A, R, L].map(Polarization::ket::<f32>);
    for (mut stream, expected) in [
        (restore_file!(Stream<Hermitian<f32, 2>>, "saved-v1/stream.bin"), [0.748539, 0.248348]),
        (
            restore_file!(Stream<Hermitian<f32, 2>>, "saved-v1/stream-half-life.bin"),
            [0.748735, 0.249744],
        ),
    ] {
        let error = |state: Matrix2<Complex<f32>>, [first, off_diagonal]: [f32; 2]| {
            (state[(0, 0)].re - first).abs().max((state[(0, 1)].re - off_diagonal).abs())
        };
        assert!(error(stream.estimate(), expected) < 1e-6, "{}", stream.estimate());
        for _ in 0..1000 {
            stream.push_counts(&kets, &[30_u32, 10, 30, 10, 20, 20]).unwrap();
            assert!(error(stream.estimate(), [0.75, 0.25]) < 0.005, "{}", stream.estimate());
        }
    }
}

#[test]
fn restores_version_1_lb_sda_with_pending_batch() {
    let mut estimator = restore_file!(LbSda<Simplex<f64, 3>>, "saved-v1/lb-sda.bin");
    let saved = estimator.estimate();
    assert!((saved - Vector3::new(0.561573, 0.361614, 0.076813)).amax() < 1e-6, "{saved}");
    let has_stepped = [(); 3].map(|()| {
        estimator.push(&Vector3::new(0.1, 0.1, 0.8)).unwrap();
        estimator.estimate() != saved
    });
    assert_eq!(has_stepped, [false, false, true]);
}
