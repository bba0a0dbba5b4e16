// One qubit on four detectors: a fit, and a fidelity with its interval.
#include "program.h"

static const float kets[] = {LBSDA_KET_H, LBSDA_KET_V, LBSDA_KET_D, LBSDA_KET_R}, target[] = {LBSDA_KET_D};
static const lbsda_apparatus apparatus = {.form = LBSDA_KETS, .dim = 2, .operators = LBSDA_FLOATS(kets)};
static lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(LBSDA_KETS, 2, 4)];

void run_program(void) {
    static const uint32_t counts[] = {5000, 5000, 9990, 5000};
    lbsda_interval fidelity;
    check(lbsda_measurement_init(measurement, sizeof measurement, &apparatus));
    check(lbsda_measurement_fit(measurement, counts, LBSDA_LEN(counts), 1));
    check(lbsda_measurement_fidelity(measurement, target, LBSDA_LEN(target), &fidelity));
}
