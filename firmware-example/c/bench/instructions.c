// The instructions of each call, on the James apparatus.
#include "../james.h"
#include "harness.h"

enum { UPDATES = 10, EVENTS = 2000, COUNTED_EVENTS = 100000 };

static union {
    lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
    lbsda_tracker tracker[LBSDA_TRACKER_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
    lbsda_stream stream[LBSDA_STREAM_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
    lbsda_sda sda[LBSDA_STREAM_LEN(JAMES_FORM, JAMES_DIM, JAMES_OUTCOMES)];
} objects;
static lbsda_recorder recorder[LBSDA_RECORDER_LEN(JAMES_OUTCOMES)];

static const float bell[] = {LBSDA_KET_PHI_PLUS};
static uint32_t counts[JAMES_OUTCOMES];
static uint8_t events[EVENTS];
static lbsda_interval fidelity;

static void draw_counts(uint32_t total) {
    for (size_t outcome = 0; outcome < JAMES_OUTCOMES; outcome++) {
        counts[outcome] = 0;
    }
    while (total-- > 0) {
        counts[draw_outcome(james_counts)]++;
    }
}

static void fit(void) {
    check(lbsda_measurement_fit(objects.measurement, james_counts, JAMES_OUTCOMES, 1.0f));
    check(lbsda_measurement_fidelity(objects.measurement, bell, LBSDA_LEN(bell), &fidelity));
}

static void refit(void) {
    check(lbsda_tracker_add(objects.tracker, counts, JAMES_OUTCOMES, 0.01f));
    check(lbsda_tracker_run(objects.tracker));
    check(lbsda_tracker_fidelity(objects.tracker, bell, LBSDA_LEN(bell), &fidelity));
}

static void step(void) {
    for (size_t event = 0; event < EVENTS; event++) {
        check(lbsda_sda_push(objects.sda, events[event]));
    }
}

static void push(void) {
    for (size_t event = 0; event < EVENTS; event++) {
        check(lbsda_stream_push(objects.stream, events[event]));
    }
}

static void push_counts(void) {
    check(lbsda_stream_push_counts(objects.stream, counts, JAMES_OUTCOMES));
}

static void record(void) {
    for (size_t event = 0; event < EVENTS; event++) {
        lbsda_recorder_record(recorder, events[event]);
    }
}

static void bench_fits(void) {
    check(lbsda_measurement_init(objects.measurement, sizeof objects.measurement, &james_apparatus));
    uint32_t instructions = count_instructions(fit);
    report("c/fit", instructions, fidelity.low);

    check(lbsda_tracker_init(objects.tracker, sizeof objects.tracker, &james_apparatus));
    check(lbsda_tracker_add(objects.tracker, james_counts, JAMES_OUTCOMES, 1.0f));
    check(lbsda_tracker_run(objects.tracker));
    instructions = 0;
    for (int update = 0; update < UPDATES; update++) {
        draw_counts(2985);
        instructions += count_instructions(refit);
    }
    report("c/refit", instructions / UPDATES, fidelity.low);
}

static void bench_streams(void) {
    float state[LBSDA_STATE_LEN(JAMES_FORM, JAMES_DIM)];
    for (size_t event = 0; event < EVENTS; event++) {
        events[event] = draw_outcome(james_counts);
    }
    check(lbsda_sda_init(objects.sda, sizeof objects.sda, &james_apparatus, 1));
    uint32_t instructions = count_instructions(step);
    check(lbsda_sda_state(objects.sda, state, LBSDA_LEN(state)));
    report("c/step", instructions / EVENTS, state[0]);

    check(lbsda_stream_init(objects.stream, sizeof objects.stream, &james_apparatus, 0));
    instructions = count_instructions(push);
    check(lbsda_stream_state(objects.stream, state, LBSDA_LEN(state)));
    report("c/push", instructions / EVENTS, state[0]);

    uint32_t calls = 0, batch;
    instructions = 0;
    for (uint32_t done = 0; done < COUNTED_EVENTS; done += batch, calls++) {
        check(lbsda_stream_batch_size(objects.stream, &batch));
        draw_counts(batch);
        instructions += count_instructions(push_counts);
    }
    check(lbsda_stream_state(objects.stream, state, LBSDA_LEN(state)));
    report("c/push-counts", instructions / calls, state[0]);
}

int main(void) {
    check_counter();
    bench_fits();
    bench_streams();

    check(lbsda_recorder_init(recorder, sizeof recorder, JAMES_OUTCOMES));
    uint32_t instructions = count_instructions(record);
    lbsda_drained drained;
    draw_counts(0);
    check(lbsda_recorder_drain(recorder, counts, JAMES_OUTCOMES, &drained));
    report("c/record", instructions / EVENTS, (float)counts[0]);
    return 0;
}
