//! Calls the estimators with unknown inputs, from unknown states, on each domain and kind of shape.
#![no_std]
#![no_main]

use lbsda_core::instrument::Recorder;
use lbsda_core::measurement::{Errors, Exposure, Fitted, Tally};
use lbsda_core::nalgebra::{Complex, SMatrix, SVector};
use lbsda_core::poisson::{Analysis, Mixture};
use lbsda_core::quantum::State;
use lbsda_core::{domain::*, fit::*, linalg::Eigen, operator::*, stream::*, traits::*, *};
use no_panic::{any, keep};

type C32 = Complex<f32>;

#[unsafe(no_mangle)]
extern "C" fn _start() {
    check_fixed_estimators::<Hermitian<f32, 2>>(any::<&[SVector<C32, 2>]>());
    check_fixed_estimators::<Hermitian<f32, 4>>(any::<&[SVector<C32, 4>]>());
    check_fixed_estimators::<Symmetric<f64, 3>>(any::<&[SMatrix<f64, 3, 3>]>());
    check_fixed_estimators::<Simplex<f32, 5>>(any::<&[SVector<f32, 5>]>());
    // Beyond 64 unknowns the fit has more methods.
    check_estimators(any::<Density<C32, UpTo<9>>>(), any::<&Matrices<C32>>());
    check_estimators(any::<SimplexOf<f64, UpTo<70>>>(), any::<&Rows<f64>>());
    check_estimators(Simplex::<f32, 20>::DOMAIN, any::<&Masks<f32>>());
    keep(any::<&mut LbSda<Hermitian<f32, 4>>>().push(any::<&Pauli>()));

    keep(Eigen::<C32, 4>::new(any()).map(|eigen| (eigen.values(), eigen.vectors())));
    keep(any::<&mut Eigen<f64, 3>>().update(any()));
    keep(Sampler::new(any::<&[u32]>(), any()));
    keep(any::<&Sampler>().draw(&mut default_rng(any())));
    keep((Recorder::<36>::new(), Recorder::<36>::default()));
    any::<&Recorder<36>>().record(any());
    keep(any::<&Recorder<36>>().drain_into(any()));
    check_fixed_measurement::<Hermitian<f32, 4>, [SVector<C32, 4>; 16]>();
    check_fixed_measurement::<Simplex<f32, 5>, &[SVector<f32, 5>; 128]>();
    check_measurement(any::<Density<C32, UpTo<3>>>(), any::<Matrices<C32>>());
    check_measurement(any::<SimplexOf<f64, UpTo<12>>>(), any::<Rows<f64>>());
    check_intervals();
    check_linalg();
    check_spectra(Const::<5>);
    check_spectra(any::<UpTo<8>>());
    check_states();
    check_optics();
}

fn check_fixed_measurement<D: Fixed, A: Table<D> + measurement::FixedTable<D::Real>>() {
    keep(Measurement::<D, A>::new(any()));
    keep(any::<&Calibrated<D, A>>().fit(any::<&[u32]>(), any::<D::Real>()).map(Fitted::certified));
    keep(Tracker::new(any::<Calibrated<D, A>>()).with_half_life(any()));
}

type Calibrated<D, A> =
    Measurement<D, A, &'static [<D as Domain>::Real], &'static [<D as Domain>::Real]>;

#[inline(never)]
fn check_measurement<T: Real, D: Domain<Real = T>, A: Table<D>>(domain: D, table: A) {
    let ideal = Measurement::on(domain, table, any()).map(|ideal| ideal.with_gap(any()));
    keep(ideal.and_then(|it| it.with_efficiencies(any::<&[T]>())?.with_dark_rates(any::<&[T]>())));
    let exposure = Exposure::each(any()).with_accidentals(any());
    keep(any::<&Calibrated<D, A>>().fit_in(any::<&[f32]>(), exposure, any()).map(check_estimate));

    keep(Tracker::in_memory(
        any::<Calibrated<D, A>>(),
        any::<&mut [Tally<T>]>(),
        any::<&mut [T]>(),
    ));
    let tracker = any::<&mut Tracker<D, A, &mut [Tally<T>], &mut [T]>>();
    tracker.set_half_life(any());
    tracker.set_gap(any());
    keep(tracker.add(any::<&[u32]>(), any::<T>()));
    keep(tracker.add_setting(any(), any::<&[u64]>(), exposure));
    keep((tracker.advance(any()), tracker.run()));
    keep(tracker.fitted().map(check_estimate));
    keep(tracker.fitted_with_scratch().map(|(fitted, _)| fitted.gap()));
    keep((tracker.saved_len(), tracker.save(any()), tracker.restore(any())));
    tracker.clear();
    keep(domain.tracker_scratch_len());
}

fn check_estimate<D: Domain>(fitted: Fitted<D, impl Likelihood<D>>) {
    keep((fitted.status(), fitted.gap(), fitted.iterations()));
    let (_, estimate) = fitted.with_status();
    keep((estimate.point(), estimate.source(), estimate.brightness(), estimate.counts()));
    keep(
        estimate
            .errors(any())
            .map(|errors| (errors.widening(), errors.redundancy(), errors.goodness_of_fit())),
    );
}

fn check_intervals() {
    let qubit = any::<&Calibrated<Hermitian<f32, 2>, &[SVector<C32, 2>]>>();
    if let Ok(estimate) = qubit.fit(any::<&[u32]>(), 1.0).and_then(Fitted::certified) {
        keep((estimate.state(), estimate.bloch(), estimate.fidelity(any())));
    }
    let detector = any::<&Calibrated<Simplex<f32, 5>, &[SVector<f32, 5>; 128]>>();
    keep(detector.fit(any::<&[u32]>(), 1.0).and_then(|it| it.certified()?.amplitudes()));
    let errors = any::<&mut Errors<Density<C32, UpTo<3>>>>();
    keep((errors.fidelity(any()), errors.bloch()));
    keep(any::<&mut Errors<SimplexOf<f64, UpTo<12>>>>().amplitude(any()));
}

fn check_spectra<S: Shape>(shape: S) {
    keep(Mixture::<f32, S, u32>::of(shape, any(), any(), any()));
    let mixture = any::<&Mixture<f32, S, u32>>();
    mixture.unit_row(any());
    keep(mixture.unit_counts(any()));
    mixture.clamped_unit_row(any());
    keep(Mixture::<f32, S, u32>::counted(shape, any(), any(), any()));
    keep(mixture.analyse_with(any(), |_| any()));
    keep((mixture.amplitudes(any()), mixture.unfold_step(any())));
    keep((mixture.analyse(any()), mixture.analyse_at(any())));
    let analysis = any::<&Analysis<f32, S, u32>>();
    keep((analysis.finding(any(), any()), analysis.total(any(), any())));
    keep((analysis.parameters(), analysis.is_poor_fit()));
    analysis.residuals().for_each(keep);
    keep((analysis.sigma(any()), analysis.significance(any())));
    keep(analysis.upper_limit(any(), any()));
    keep(poisson::Criteria::<f32>::new(any(), any()));
    keep(poisson::Decisions::<f32, S, u32>::new(any(), any(), any()));
    let decisions = any::<&mut poisson::Decisions<f32, S, u32>>();
    keep((decisions.advance(any()), decisions.finding(any()), decisions.is_poor_fit()));
    keep(poisson::live_time::<f32>(any(), any(), any()));
    poisson::rebin::<f32>(any(), any(), any()).for_each(keep);
    keep(poisson::deviance(any::<&[(f32, f32)]>().iter().copied()));
}

fn check_linalg() {
    use linalg::{Matrix, slices::*};

    type Square = Matrix<C32, UpTo<5>>;
    let matrix = any::<&Square>();
    keep((
        Square::identity(any()),
        Square::unfold(any(), any()),
        Square::from_fn(any(), |_, _| any()),
    ));
    keep((matrix.fold(), matrix.get(any(), any()), matrix.adjoint(), matrix.product(any())));
    keep((matrix.congruence(any()), matrix.weighted_gram(any())));
    matrix.apply(any()).for_each(keep);
    add_scaled::<f32>(any(), any(), any());
    scale::<f32>(any(), any());
    keep((dot::<f32>(any(), any()), sum::<f32>(any()), largest(any::<&[f32]>().iter().copied())));
    keep(Pauli::parse(any()).map(|pauli| (pauli.dim(), pauli.is_possible())));
}

fn check_states() {
    let state = State::<f32, Const<4>>::new(any());
    keep((state.purity(), state.entropy(), state.eigenvalues(), state.fidelity(any())));
    keep((state.fidelity_to_ket(any()), state.concurrence(), state.negativity(), state.chsh()));
    keep(any::<&Whitening<Hermitian<f32, 4>>>().ket(any()));
    any::<&Whitening<Density<C32, UpTo<3>>>>().whiten_ket(any());
    any::<&Whitening<SimplexOf<f32, UpTo<3>>>>().whiten_row(any());
    let qubit = any::<&State<f32, Const<2>>>();
    keep((qubit.bloch(), qubit.azimuth(), qubit.ellipticity()));

    let mode = State::<f64, UpTo<6>>::from_fn(any(), |_, _| any());
    keep((mode.entry(any(), any()), mode.mean_photons(), mode.wigner(any(), any())));
    keep((mode.fidelity_to_ket(any()), mode.fidelity(any()), mode.eigenvalues()));
}

fn check_optics() {
    use lbsda_core::quantum::*;

    keep(Polarization::from_letter(any()).map(|letter| letter.conjugate().ket::<f32>()));
    keep(orthogonal(&analyser_ket::<f32>(any(), any(), any())));
    keep(any::<Entangled>().ket::<f32, 8>());
    any::<Entangled>().amplitudes::<f32>(any()).for_each(keep);
    keep(accidentals::<f32>(any::<&[f32]>().iter().copied(), any(), any()));
    keep(quadrature_ket::<f32, 5>(any(), any()));
    quadrature_amplitudes::<f64>(any(), any(), any()).for_each(keep);
    keep(Loss::<f32>::new(any()).map(|loss| (loss.efficiency(), loss.operator::<4>(any(), any()))));
    keep(any::<Loss<f32>>().apply(any(), any()));
    keep(any::<Loss<f32>>().apply_adjoint(any(), any()));
}

fn check_fixed_estimators<D: Fixed>(table: &(impl Table<D> + ?Sized)) {
    check_estimators(D::DOMAIN, table);
    keep((LbSda::<D>::default(), Stream::<D>::default()));
    keep(any::<&LbSda<D>>().estimate());
    keep(any::<&Stream<D>>().estimate());
    keep(Fit::warm(any::<&dyn Likelihood<D>>(), any(), any()).map(|fit| fit.estimate()));
    keep(any::<&Whitening<D>>().operator(any()));
    keep(any::<&Whitening<D>>().restore(any()));
    keep(
        Problem::<D, _, u32>::as_given(table, any()).map(|it| (it.gap(any()), it.objective(any()))),
    );
}

#[inline(never)]
fn check_estimators<D: Domain, A: Table<D> + ?Sized>(domain: D, table: &A) {
    let rng = &mut default_rng(any());
    keep((Whitening::on(domain, table), Whitening::of_sum(domain, any()).map(|it| it.rank())));

    keep(LbSda::on(domain).with_batch(any()).with_jacobi_steps());
    keep(any::<&mut LbSda<D>>().sample(any::<&Problem<D, A, u32>>(), any(), rng, any()));
    keep(table.operator(domain, any()).map(|operator| {
        (any::<&mut LbSda<D>>().push(&operator), any::<&mut Stream<D>>().push(&operator))
    }));
    keep((any::<&LbSda<D>>().point(), any::<&LbSda<D>>().iterate()));
    keep((any::<&LbSda<D>>().saved_len(), any::<&Stream<D>>().saved_len()));
    keep(any::<&Stream<D>>().batch_size());
    keep(any::<&LbSda<D>>().save(any()));
    keep(any::<&mut LbSda<D>>().restore(any()));

    keep(Stream::on(domain).with_half_life(any()));
    keep(any::<&mut Stream<D>>().sample(any::<&Problem<D, A, u32>>(), any(), rng, any()));
    keep(any::<&mut Stream<D>>().push_counts(table, any::<&[u32]>()));
    any::<&mut Stream<D>>().flush();
    keep(any::<&Stream<D>>().point());
    keep(any::<&Stream<D>>().save(any()));
    keep(any::<&mut Stream<D>>().restore(any()));

    // Coercing a problem to `dyn` keeps all its methods.
    let problem =
        Problem::on(domain, table, any::<&[u64]>()).and_then(|it| it.with_background(any()));
    keep(problem.as_ref().map(|problem| problem as &dyn Likelihood<D>));
    keep(Fit::from_point(any::<&dyn Likelihood<D>>(), any(), any()));
    keep(scratch_len(any::<&dyn Likelihood<D>>()));
    keep(gap(any::<&dyn Likelihood<D>>(), any()));
    let fit = any::<&mut Fit<D, dyn Likelihood<D>>>();
    keep(fit.set_gap(any()).advance(any()));
    keep((fit.point(), fit.gap(), fit.signal(), fit.objective()));
}
