// A polarimeter that tracks a drifting polarisation, and the two-photon state of James, Kwiat, Munro
// and White, Phys. Rev. A 64, 052312 (2001).
#include <stdio.h>
#include <stdlib.h>

#include "james.h" // lbsda export ../src/james.csv --output james.h
#include "lbsda.h"

static void check(lbsda_code code) {
    if (code != LBSDA_OK) {
        printf("lbsda: %s\n", lbsda_text(code));
        exit(1);
    }
}

static void track_polarisation(void) {
    static const float kets[] = {LBSDA_KET_H, LBSDA_KET_V, LBSDA_KET_D, LBSDA_KET_R};
    static const float efficiencies[] = {0.6f, 0.4f, 0.5f, 0.8f};
    static const float dark_rates[] = {300, 450, 250, 400};
    const lbsda_apparatus polarimeter = {
        .form = LBSDA_KETS,
        .dim = 2,
        .operators = LBSDA_FLOATS(kets),
        .efficiencies = LBSDA_FLOATS(efficiencies),
        .dark_rates = LBSDA_FLOATS(dark_rates),
    };
    static lbsda_tracker tracker[LBSDA_TRACKER_LEN(LBSDA_KETS, 2, 4)];
    check(lbsda_tracker_init(tracker, sizeof tracker, &polarimeter));
    check(lbsda_tracker_set_half_life(tracker, 1.0f));

    // Detectors would supply these. The light turns from nearly H to nearly D after 10 s.
    static const uint32_t counts[2][4] = {{57300, 2450, 25250, 40400}, {30300, 20450, 47750, 40400}};
    for (int second = 1; second <= 20; second++) {
        check(lbsda_tracker_add(tracker, counts[second > 10], 4, 1.0f));
        while (lbsda_tracker_advance(tracker, 1) == LBSDA_RUNNING) {
            // Other work goes here.
        }
        if (second % 10 == 0) {
            lbsda_interval axes[3];
            check(lbsda_tracker_bloch(tracker, axes, 3));
            printf("after %d s: X = %.3f +- %.3f, Z = %.3f +- %.3f\n", second, axes[0].value,
                   axes[0].sigma, axes[2].value, axes[2].sigma);
        }
    }
}

static void fit_two_photons(void) {
    static lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
    check(lbsda_measurement_init(measurement, sizeof measurement, &james_apparatus));
    check(lbsda_measurement_fit(measurement, james_counts, JAMES_OUTCOMES, 1.0f));

    float state[LBSDA_STATE_LEN(JAMES_FORM, JAMES_DIM)], concurrence;
    check(lbsda_measurement_state(measurement, state, LBSDA_LEN(state)));
    check(lbsda_state_concurrence(state, LBSDA_LEN(state), &concurrence));

    static const float bell[] = {LBSDA_KET_PHI_PLUS};
    lbsda_interval fidelity;
    check(lbsda_measurement_fidelity(measurement, bell, LBSDA_LEN(bell), &fidelity));
    printf("two photons: concurrence %.4f, fidelity %.4f, 95%% interval %.4f to %.4f\n", concurrence,
           fidelity.value, fidelity.low, fidelity.high);
}

int main(void) {
    track_polarisation();
    fit_two_photons();
    return 0;
}
