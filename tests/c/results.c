// Prints the bits of every estimator's results. reference.rs does the same work in Rust.
#include "test.h"

#define PRINT(value) print_words(#value, &(value), sizeof(value))

static const float target[] = {LBSDA_KET_R};
static const float times[] = {2, 2, 2, 2, 2.01f, 1.99f}, accidentals[] = {5, 1, 3, 3, 6, 2};

// The arrays have just the macros' lengths, so the address sanitiser sees any access beyond them.
static void measure(lbsda_measurement *measurement, size_t size, const lbsda_apparatus *apparatus) {
    float state[LBSDA_STATE_LEN(LBSDA_KETS, 2)];
    lbsda_interval fidelity, bloch[3];
    lbsda_summary summary;
    lbsda_scatter scatter;
    uint32_t counts[SETTINGS];
    OK(lbsda_measurement_init(measurement, size, apparatus));
    OK(lbsda_measurement_fit(measurement, photons, SETTINGS, 2));
    OK(lbsda_measurement_state(measurement, state, LBSDA_LEN(state)));
    PRINT(state);

    for (size_t outcome = 0; outcome < SETTINGS; outcome++) {
        counts[outcome] = photons[outcome];
    }
    const lbsda_exposure exposure = {0, LBSDA_FLOATS(times), LBSDA_FLOATS(accidentals)};
    OK(lbsda_measurement_set_gap(measurement, 0.05f));
    OK(lbsda_measurement_fit_exposure(measurement, counts, SETTINGS, &exposure));
    counts[0] = 0; // The fit has its own copy.
    OK(lbsda_measurement_fidelity(measurement, target, LBSDA_LEN(target), &fidelity));
    OK(lbsda_measurement_bloch(measurement, bloch, 3));
    OK(lbsda_measurement_summary(measurement, &summary));
    OK(lbsda_measurement_scatter(measurement, &scatter));
    EXPECT(scatter.redundancy == 2 && counts[0] == 0);
    PRINT(fidelity);
    PRINT(bloch);
    PRINT(summary);
    PRINT(scatter.widening);
}

static void track(void) {
    lbsda_tracker tracker[LBSDA_TRACKER_LEN(LBSDA_KETS, 2, SETTINGS)];
    uint8_t saved[LBSDA_TRACKER_SAVED_SIZE(SETTINGS)];
    float state[8];
    lbsda_interval fidelity, bloch[3];
    lbsda_summary summary;
    lbsda_scatter scatter;
    const lbsda_exposure exposure = {2, {NULL, 0}, {NULL, 0}};
    OK(lbsda_tracker_init(tracker, sizeof tracker, &polarimeter));
    OK(lbsda_tracker_set_half_life(tracker, 20));
    OK(lbsda_tracker_set_gap(tracker, 0.05f));
    EXPECT(lbsda_tracker_run(tracker) == LBSDA_NO_COUNTS);
    for (size_t first = 0; first < SETTINGS; first += 2) {
        EXPECT(lbsda_tracker_advance(tracker, 1) < 0);
        OK(lbsda_tracker_add_setting(tracker, first, &photons[first], 2, &exposure));
    }
    OK(lbsda_tracker_add(tracker, photons, SETTINGS, 2));
    OK(lbsda_tracker_save(tracker, saved, sizeof saved));
    OK(lbsda_tracker_clear(tracker));
    EXPECT(lbsda_tracker_state(tracker, state, 8) == LBSDA_NO_COUNTS);
    OK(lbsda_tracker_restore(tracker, saved, sizeof saved));
    while (lbsda_tracker_advance(tracker, 1) == LBSDA_RUNNING) {
    }
    OK(lbsda_tracker_state(tracker, state, 8));
    OK(lbsda_tracker_fidelity(tracker, target, LBSDA_LEN(target), &fidelity));
    OK(lbsda_tracker_bloch(tracker, bloch, 3));
    OK(lbsda_tracker_summary(tracker, &summary));
    OK(lbsda_tracker_scatter(tracker, &scatter));
    PRINT(saved);
    PRINT(state);
    PRINT(fidelity);
    PRINT(bloch);
    PRINT(summary);
    PRINT(scatter.widening);

    // After counts far from the old ones, a query reports that the fit has not converged.
    static const uint32_t turned[] = {1000, 90000, 50000, 80000, 70000, 90000};
    OK(lbsda_tracker_add(tracker, turned, SETTINGS, 2));
    EXPECT(lbsda_tracker_summary(tracker, &summary) == LBSDA_RUNNING && summary.gap > 1);
}

static void stream_events(void) {
    lbsda_stream stream[LBSDA_STREAM_LEN(LBSDA_KETS, 2, SETTINGS)];
    lbsda_sda sda[LBSDA_STREAM_LEN(LBSDA_KETS, 2, SETTINGS)];
    uint8_t saved[LBSDA_STREAM_SAVED_SIZE(LBSDA_KETS, 2)];
    float state[8];
    uint32_t batch;
    lbsda_apparatus without_dark = polarimeter;
    without_dark.dark_rates = crosstalk_polarimeter.dark_rates;
    OK(lbsda_stream_init(stream, sizeof stream, &without_dark, 100000));
    OK(lbsda_sda_init(sda, sizeof sda, &without_dark, 2));
    for (size_t event = 0; event < 100; event++) {
        OK(lbsda_stream_push(stream, event * event % SETTINGS));
        OK(lbsda_sda_push(sda, event * event % SETTINGS));
    }
    OK(lbsda_stream_save(stream, saved, sizeof saved));
    OK(lbsda_stream_init(stream, sizeof stream, &without_dark, 0));
    OK(lbsda_stream_restore(stream, saved, sizeof saved));
    OK(lbsda_stream_push_counts(stream, photons, SETTINGS));
    OK(lbsda_stream_push(stream, 0));
    OK(lbsda_stream_flush(stream));
    OK(lbsda_stream_batch_size(stream, &batch));
    OK(lbsda_stream_state(stream, state, 8));
    PRINT(saved);
    PRINT(batch);
    PRINT(state);

    OK(lbsda_sda_save(sda, saved, sizeof saved));
    OK(lbsda_sda_init(sda, sizeof sda, &without_dark, 0));
    OK(lbsda_sda_restore(sda, saved, sizeof saved));
    OK(lbsda_sda_state(sda, state, 8));
    PRINT(saved);
    PRINT(state);
}

static void stream_rows(void) {
    lbsda_stream stream[LBSDA_STREAM_LEN(LBSDA_ROWS, 3, 0)];
    lbsda_sda sda[LBSDA_STREAM_LEN(LBSDA_ROWS, 3, 0)];
    float shares[LBSDA_STATE_LEN(LBSDA_ROWS, 3)];
    OK(lbsda_stream_init_without_table(stream, sizeof stream, LBSDA_ROWS, 3, 0));
    OK(lbsda_sda_init_without_table(sda, sizeof sda, LBSDA_ROWS, 3, 0));
    for (size_t event = 0; event < CHANNELS; event++) {
        OK(lbsda_stream_push_operator(stream, &spectrometer.operators.values[3 * event], 3));
        OK(lbsda_sda_push_operator(sda, &spectrometer.operators.values[3 * event], 3));
    }
    OK(lbsda_stream_state(stream, shares, 3));
    PRINT(shares);
    OK(lbsda_sda_state(sda, shares, 3));
    PRINT(shares);
}

// Unequal settings, in every form: the stream's estimate is the physical one.
static void compare_stream_with_fit(const lbsda_apparatus *apparatus, const uint32_t *counts, size_t outcomes) {
    lbsda_stream stream[LBSDA_STREAM_LEN(LBSDA_MATRICES, 3, SETTINGS)];
    lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(LBSDA_MATRICES, 3, SETTINGS)];
    float streamed[8], fitted[8];
    const size_t len = LBSDA_STATE_LEN(apparatus->form, apparatus->dim);
    OK(lbsda_stream_init(stream, sizeof stream, apparatus, 0));
    OK(lbsda_stream_push_counts(stream, counts, outcomes));
    OK(lbsda_stream_state(stream, streamed, len));
    OK(lbsda_measurement_init(measurement, sizeof measurement, apparatus));
    OK(lbsda_measurement_fit(measurement, counts, outcomes, 1));
    OK(lbsda_measurement_state(measurement, fitted, len));
    for (size_t entry = 0; entry < len; entry++) {
        EXPECT(streamed[entry] < fitted[entry] + 0.02f && fitted[entry] < streamed[entry] + 0.02f);
    }
}

static void decide(const lbsda_spectrum *counted, size_t sources) {
    lbsda_decisions decisions[LBSDA_DECISIONS_LEN(3, CHANNELS)];
    OK(lbsda_decisions_init(decisions, sizeof decisions, &spectrometer, counted));
    while (lbsda_decisions_advance(decisions, 2) == LBSDA_RUNNING) {
    }
    for (size_t component = 0; component < sources; component++) {
        lbsda_finding found;
        OK(lbsda_decisions_finding(decisions, component, &found));
        const float finding[] = {(float)found.decision, found.amplitude,   found.sigma,
                                 found.significance,    found.upper_limit, found.is_poor_fit};
        PRINT(finding);
    }
}

static void unmix(void) {
    lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(LBSDA_ROWS, 3, CHANNELS)];
    lbsda_tracker tracker[LBSDA_TRACKER_LEN(LBSDA_ROWS, 3, CHANNELS)];
    lbsda_interval amplitudes[3];
    OK(lbsda_tracker_init(tracker, sizeof tracker, &spectrometer));
    OK(lbsda_tracker_add(tracker, spectrum, CHANNELS, 10));
    OK(lbsda_tracker_run(tracker));
    OK(lbsda_tracker_amplitudes(tracker, amplitudes, 3));
    PRINT(amplitudes);
    OK(lbsda_measurement_init(measurement, sizeof measurement, &spectrometer));
    OK(lbsda_measurement_fit(measurement, spectrum, CHANNELS, 10));
    OK(lbsda_measurement_amplitudes(measurement, amplitudes, 3));
    PRINT(amplitudes);

    const float start[] = {amplitudes[0].value, amplitudes[1].value, amplitudes[2].value};
    decide(&(lbsda_spectrum){spectrum, CHANNELS, 10, LBSDA_FLOATS(start), 0, 0, NULL, 0}, 3);
    const lbsda_component kinds[] = {{LBSDA_EXACT, 0}, {LBSDA_EXACT, 0}, {LBSDA_BACKGROUND, 100}};
    decide(&(lbsda_spectrum){spectrum, CHANNELS, 0, {NULL, 0}, 1e-4f, 0.99f, kinds, 3}, 2);
}

static void record(void) {
    lbsda_recorder recorder[LBSDA_RECORDER_LEN(3)];
    uint32_t counts[] = {0, UINT32_MAX - 1, 7};
    lbsda_drained drained;
    OK(lbsda_recorder_init(recorder, sizeof recorder, 3));
    for (size_t event = 0; event < 9; event++) {
        OK(lbsda_recorder_record(recorder, event % 3));
    }
    EXPECT(lbsda_recorder_record(recorder, 3) == LBSDA_DROPPED);
    OK(lbsda_recorder_drain(recorder, counts, 3, &drained));
    EXPECT(counts[0] == 3 && counts[1] == UINT32_MAX && counts[2] == 10);
    EXPECT(drained.events == 7 && drained.dropped == 3);
    OK(lbsda_recorder_drain(recorder, counts, 3, &drained));
    EXPECT(drained.events == 0 && drained.dropped == 0);
}

static void print_state_quantities(void) {
    static const float qubit[] = {0.8f, 0, 0.15f, -0.25f, 0.15f, 0.25f, 0.2f, 0};
    static const float other[] = {0.5f, 0, 0, -0.4f, 0, 0.4f, 0.5f, 0};
    static const float pair[32] = {[0] = 0.45f, [7] = 0.4f, [10] = 0.05f, [20] = 0.05f, [25] = -0.4f, [30] = 0.45f};
    float derived[11];
    OK(lbsda_state_purity(qubit, 8, &derived[0]));
    OK(lbsda_state_entropy(qubit, 8, &derived[1]));
    OK(lbsda_state_eigenvalues(qubit, 8, &derived[2], 2));
    OK(lbsda_state_fidelity_to_ket(qubit, 8, target, 4, &derived[4]));
    OK(lbsda_state_fidelity(qubit, other, 8, &derived[5]));
    OK(lbsda_state_azimuth(qubit, 8, &derived[6]));
    OK(lbsda_state_ellipticity(qubit, 8, &derived[7]));
    OK(lbsda_state_concurrence(pair, 32, &derived[8]));
    OK(lbsda_state_negativity(pair, 32, &derived[9]));
    OK(lbsda_state_chsh(pair, 32, &derived[10]));
    PRINT(derived);

    static const float bell[] = {LBSDA_KET_PHI_PLUS, LBSDA_KET_PHI_MINUS, LBSDA_KET_PSI_PLUS, LBSDA_KET_PSI_MINUS};
    PRINT(bell);
}

static void print_measurements(void) {
    lbsda_measurement of_kets[LBSDA_MEASUREMENT_LEN(LBSDA_KETS, 2, SETTINGS)];
    lbsda_measurement of_matrices[LBSDA_MEASUREMENT_LEN(LBSDA_MATRICES, 3, SETTINGS)];
    measure(of_kets, sizeof of_kets, &polarimeter);
    measure(of_matrices, sizeof of_matrices, &crosstalk_polarimeter);
}

void print_results(void) {
    // Called through pointers, so that the stack holds the objects of one at a time.
    void (*const volatile parts[])(void) = {print_measurements, track, stream_events, stream_rows, unmix, record, print_state_quantities};
    for (size_t part = 0; part < LBSDA_LEN(parts); part++) {
        parts[part]();
    }
    compare_stream_with_fit(&crosstalk_polarimeter, photons, SETTINGS);
    compare_stream_with_fit(&spectrometer, spectrum, CHANNELS);
}
