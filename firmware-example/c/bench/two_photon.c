// The work of ../../src/main.rs, for its memory: the James counts event by event, and then fitted.
#include "../james.h"
#include "harness.h"

static const float bell[] = {LBSDA_KET_PHI_PLUS};
static float state[LBSDA_STATE_LEN(JAMES_FORM, JAMES_DIM)];
static lbsda_interval fidelity;

__attribute__((noinline)) static void stream_events(void) {
    lbsda_stream stream[LBSDA_STREAM_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
    check(lbsda_stream_init(stream, sizeof stream, &james_apparatus, 0));
    for (int event = 0; event < 10000; event++) {
        check(lbsda_stream_push(stream, draw_outcome(james_counts)));
    }
    check(lbsda_stream_state(stream, state, LBSDA_LEN(state)));
    check(lbsda_state_fidelity_to_ket(state, LBSDA_LEN(state), bell, LBSDA_LEN(bell), &fidelity.value));
}

static void fit_counts(void) {
    lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
    check(lbsda_measurement_init(measurement, sizeof measurement, &james_apparatus));
    check(lbsda_measurement_fit(measurement, james_counts, JAMES_OUTCOMES, 1.0f));
    check(lbsda_measurement_state(measurement, state, LBSDA_LEN(state)));
    check(lbsda_measurement_fidelity(measurement, bell, LBSDA_LEN(bell), &fidelity));
}

int main(void) {
    paint_stack();
    stream_events();
    uint32_t instructions = count_instructions(fit_counts);
    report("c/two-photon", instructions, fidelity.low);
    report_footprint();
    return 0;
}
