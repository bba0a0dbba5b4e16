// Five components in 32 channels: the decision, the error and the limit of each.
#include "program.h"

enum { COMPONENTS = 5, CHANNELS = 32 };

// A continuum, and four triangular peaks.
#define PEAK(channel, centre) ((channel) == (centre) ? 4 : (channel) == (centre) - 1 || (channel) == (centre) + 1)
#define ROW(channel) CHANNELS - (channel), PEAK(channel, 5), PEAK(channel, 12), PEAK(channel, 14), PEAK(channel, 25)
#define FOUR_ROWS(first) ROW(first), ROW((first) + 1), ROW((first) + 2), ROW((first) + 3)

static const float rows[] = {FOUR_ROWS(0),  FOUR_ROWS(4),  FOUR_ROWS(8),  FOUR_ROWS(12),
                             FOUR_ROWS(16), FOUR_ROWS(20), FOUR_ROWS(24), FOUR_ROWS(28)};
static const lbsda_apparatus apparatus = {.form = LBSDA_ROWS, .dim = COMPONENTS, .operators = LBSDA_FLOATS(rows)};
static lbsda_decisions decisions[LBSDA_DECISIONS_LEN(COMPONENTS, CHANNELS)];
static uint32_t histogram[CHANNELS];

void run_program(void) {
    // One strong peak, one weak one and two absent ones, so that refits and limits both run.
    for (int channel = 0; channel < CHANNELS; channel++) {
        histogram[channel] = 10 * (CHANNELS - channel) + 200 * PEAK(channel, 5) + 8 * PEAK(channel, 12);
    }
    const lbsda_spectrum spectrum = {.counts = histogram, .channels = CHANNELS, .seconds = 1};
    check(lbsda_decisions_init(decisions, sizeof decisions, &apparatus, &spectrum));
    while (lbsda_decisions_advance(decisions, 1) == LBSDA_RUNNING) {}
    for (size_t component = 0; component < COMPONENTS; component++) {
        lbsda_finding finding;
        check(lbsda_decisions_finding(decisions, component, &finding));
    }
}
