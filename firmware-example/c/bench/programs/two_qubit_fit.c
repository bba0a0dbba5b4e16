// Two qubits on the 16 James settings: a fit, and a fidelity with its interval.
#include "../../james.h"
#include "program.h"

static const float target[] = {LBSDA_KET_PHI_PLUS};
static lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];

void run_program(void) {
    lbsda_interval fidelity;
    check(lbsda_measurement_init(measurement, sizeof measurement, &james_apparatus));
    check(lbsda_measurement_fit(measurement, james_counts, JAMES_OUTCOMES, 1));
    check(lbsda_measurement_fidelity(measurement, target, LBSDA_LEN(target), &fidelity));
}
