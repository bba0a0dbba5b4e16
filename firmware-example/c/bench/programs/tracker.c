// Two qubits on the 16 James settings: a tracker with a half-life, and an interval after each update.
#include "../../james.h"
#include "program.h"

static const float target[] = {LBSDA_KET_PHI_PLUS};
static lbsda_tracker tracker[LBSDA_TRACKER_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
static uint32_t counts[JAMES_OUTCOMES];

void run_program(void) {
    check(lbsda_tracker_init(tracker, sizeof tracker, &james_apparatus));
    check(lbsda_tracker_set_half_life(tracker, 2));
    for (int update = 0; update < 10; update++) {
        for (size_t outcome = 0; outcome < JAMES_OUTCOMES; outcome++) {
            counts[outcome] = 0;
        }
        for (int event = 0; event < 3000; event++) {
            counts[draw_outcome(james_counts)]++;
        }
        check(lbsda_tracker_add(tracker, counts, JAMES_OUTCOMES, 1));
        while (lbsda_tracker_advance(tracker, 1) == LBSDA_RUNNING) {}
        lbsda_interval fidelity;
        check(lbsda_tracker_fidelity(tracker, target, LBSDA_LEN(target), &fidelity));
    }
}
