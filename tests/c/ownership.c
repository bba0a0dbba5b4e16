// An array that the header does not list as borrowed may be overwritten after the call that took it.
#include "test.h"

enum { MAX_LEN = 48 };
static float operators[MAX_LEN], efficiencies[SETTINGS], dark_rates[SETTINGS], seconds[SETTINGS], start[3];
static uint32_t counts[CHANNELS];
static lbsda_component components[3];
static lbsda_apparatus apparatus;
static bool should_overwrite;

static lbsda_floats copy_floats(float *copy, lbsda_floats original) {
    for (size_t index = 0; index < original.len; index++) {
        copy[index] = original.values[index];
    }
    return (lbsda_floats){original.len > 0 ? copy : NULL, original.len};
}

static void copy_inputs(const lbsda_apparatus *original, const uint32_t *original_counts, size_t outcomes) {
    apparatus = (lbsda_apparatus){original->form, original->dim, copy_floats(operators, original->operators),
                                  copy_floats(efficiencies, original->efficiencies),
                                  copy_floats(dark_rates, original->dark_rates)};
    for (size_t outcome = 0; outcome < outcomes; outcome++) {
        counts[outcome] = original_counts[outcome];
    }
}

// All ones is a NaN, an invalid pointer, and the largest count.
static void overwrite(void *memory, size_t size) {
    for (size_t byte = 0; should_overwrite && byte < size; byte++) {
        ((volatile unsigned char *)memory)[byte] = 0xff;
    }
}

#define OVERWRITE(variable) overwrite(&(variable), sizeof(variable))

static float run_measurement(void) {
    lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(LBSDA_KETS, 2, SETTINGS)];
    static const float times[SETTINGS] = {2, 2, 2, 2, 2, 2};
    copy_inputs(&polarimeter, photons, SETTINGS);
    OK(lbsda_measurement_init(measurement, sizeof measurement, &apparatus));
    OVERWRITE(apparatus);
    const lbsda_exposure exposure = {0, copy_floats(seconds, (lbsda_floats)LBSDA_FLOATS(times)), {NULL, 0}};
    OK(lbsda_measurement_fit_exposure(measurement, counts, SETTINGS, &exposure));
    OVERWRITE(counts), OVERWRITE(seconds);
    lbsda_interval axes[3];
    OK(lbsda_measurement_bloch(measurement, axes, 3));
    return axes[0].low;
}

static float run_tracker(void) {
    lbsda_tracker tracker[LBSDA_TRACKER_LEN(LBSDA_KETS, 2, SETTINGS)];
    copy_inputs(&polarimeter, photons, SETTINGS);
    OK(lbsda_tracker_init(tracker, sizeof tracker, &apparatus));
    OVERWRITE(apparatus), OVERWRITE(efficiencies), OVERWRITE(dark_rates);
    OK(lbsda_tracker_add(tracker, counts, SETTINGS, 2));
    OVERWRITE(counts);
    lbsda_interval axes[3];
    OK(lbsda_tracker_run(tracker));
    OK(lbsda_tracker_bloch(tracker, axes, 3));
    return axes[0].low;
}

static float run_stream(void) {
    lbsda_stream stream[LBSDA_STREAM_LEN(LBSDA_MATRICES, 3, SETTINGS)];
    copy_inputs(&crosstalk_polarimeter, photons, SETTINGS);
    OK(lbsda_stream_init(stream, sizeof stream, &apparatus, 0));
    OVERWRITE(apparatus), OVERWRITE(operators), OVERWRITE(efficiencies);
    float state[8];
    OK(lbsda_stream_push_counts(stream, counts, SETTINGS));
    OK(lbsda_stream_state(stream, state, 8));
    return state[0];
}

static float run_sda(void) {
    lbsda_sda sda[LBSDA_STREAM_LEN(LBSDA_MATRICES, 3, SETTINGS)];
    copy_inputs(&crosstalk_polarimeter, photons, SETTINGS);
    OK(lbsda_sda_init(sda, sizeof sda, &apparatus, 1));
    OVERWRITE(apparatus), OVERWRITE(operators), OVERWRITE(efficiencies);
    float state[8];
    OK(lbsda_sda_push(sda, 0));
    OK(lbsda_sda_state(sda, state, 8));
    return state[0];
}

static float run_decisions(void) {
    lbsda_decisions decisions[LBSDA_DECISIONS_LEN(3, CHANNELS)];
    copy_inputs(&spectrometer, spectrum, CHANNELS);
    for (size_t component = 0; component < 3; component++) {
        start[component] = 100;
        components[component] = (lbsda_component){LBSDA_EXACT, 0};
    }
    lbsda_spectrum input = {counts, CHANNELS, 1, LBSDA_FLOATS(start), 0, 0, components, 3};
    OK(lbsda_decisions_init(decisions, sizeof decisions, &apparatus, &input));
    OVERWRITE(apparatus), OVERWRITE(input), OVERWRITE(counts), OVERWRITE(start), OVERWRITE(components);
    lbsda_finding finding;
    OK(lbsda_decisions_advance(decisions, UINT32_MAX));
    OK(lbsda_decisions_finding(decisions, 0, &finding));
    return finding.amplitude;
}

void test_ownership(void) {
    // Called through pointers, so that the stack holds one object at a time.
    float (*const volatile runs[])(void) = {run_measurement, run_tracker, run_stream, run_sda, run_decisions};
    for (size_t index = 0; index < LBSDA_LEN(runs); index++) {
        should_overwrite = false;
        const float expected = runs[index]();
        should_overwrite = true;
        EXPECT(expected > 0 && runs[index]() == expected);
    }
}
