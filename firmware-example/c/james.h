// An apparatus, for flash. Written by `lbsda export`.
// Build the library for it with: lbsda_link(firmware kets:4)
#ifndef JAMES_TABLE_INCLUDED
#define JAMES_TABLE_INCLUDED

#include "lbsda.h"

#define JAMES_FORM LBSDA_KETS
#define JAMES_DIM 4
#define JAMES_OUTCOMES 16

// The operator of each outcome, in the order of the file.
static const float james_operators[] = {
    1.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f,
    0.0f, 0.0f, 1.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f,
    0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 1.0f, 0.0f,
    0.0f, 0.0f, 0.0f, 0.0f, 1.0f, 0.0f, 0.0f, 0.0f,
    0.70710677f, 0.0f, 0.0f, 0.0f, 0.0f, 0.70710677f, 0.0f, 0.0f,
    0.0f, 0.0f, 0.70710677f, 0.0f, 0.0f, 0.0f, 0.0f, 0.70710677f,
    0.0f, 0.0f, 0.70710677f, 0.0f, 0.0f, 0.0f, 0.70710677f, 0.0f,
    0.70710677f, 0.0f, 0.0f, 0.0f, 0.70710677f, 0.0f, 0.0f, 0.0f,
    0.5f, 0.0f, 0.0f, 0.5f, 0.5f, 0.0f, 0.0f, 0.5f,
    0.5f, 0.0f, 0.5f, 0.0f, 0.5f, 0.0f, 0.5f, 0.0f,
    0.5f, 0.0f, 0.5f, 0.0f, 0.0f, 0.5f, 0.0f, 0.5f,
    0.70710677f, 0.0f, 0.70710677f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f,
    0.0f, 0.0f, 0.0f, 0.0f, 0.70710677f, 0.0f, 0.70710677f, 0.0f,
    0.0f, 0.0f, 0.0f, 0.0f, 0.70710677f, 0.0f, 0.0f, -0.70710677f,
    0.70710677f, 0.0f, 0.0f, -0.70710677f, 0.0f, 0.0f, 0.0f, 0.0f,
    0.5f, 0.0f, 0.0f, -0.5f, 0.0f, 0.5f, 0.5f, 0.0f,
};

// For lbsda_measurement_init, lbsda_tracker_init and the like.
static const lbsda_apparatus james_apparatus = {
    JAMES_FORM,
    JAMES_DIM,
    LBSDA_FLOATS(james_operators),
    {NULL, 0},
    {NULL, 0},
};

// The counts in the file.
static const uint32_t james_counts[] = {
    34749, 324, 35805, 444, 16324, 17521, 13441, 16901, 17932, 32028, 15132, 17238, 13171,
    17170, 16722, 33586,
};

// The integration time of each count, for `seconds_each`.
static const float james_seconds[] = {
    1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f, 1.0f,
};

// The name of each outcome.
static const char *const james_labels[] = {
    "HH", "HV", "VV", "VH", "RH", "RV", "DV", "DH", "DR", "DD", "RD", "HD", "VD", "VL", "HL", "RL",
};

#endif
