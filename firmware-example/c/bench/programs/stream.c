// Two qubits on the 16 James settings: a stream with a half-life, whose source changes, and its state.
#include "../../james.h"
#include "program.h"

static lbsda_stream stream[LBSDA_STREAM_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
static float state[LBSDA_STATE_LEN(JAMES_FORM, JAMES_DIM)];

void run_program(void) {
    check(lbsda_stream_init(stream, sizeof stream, &james_apparatus, 1000));
    for (size_t event = 0; event < 20000; event++) {
        check(lbsda_stream_push(stream, event < 15000 ? draw_outcome(james_counts) : event % JAMES_OUTCOMES));
    }
    check(lbsda_stream_state(stream, state, LBSDA_LEN(state)));
}
