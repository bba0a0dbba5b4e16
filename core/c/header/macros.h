
// The number of elements of an array.
#define LBSDA_LEN(array) (sizeof(array) / sizeof((array)[0]))
// The initialiser of an `lbsda_floats`, from an array of float.
#define LBSDA_FLOATS(array) {(array), LBSDA_LEN(array)}

// The length of each object's array. If the library is built for a range of dimensions, such as
// rows:1-16, give the largest of the range.
#define LBSDA_MEASUREMENT_LEN(form, dim, outcomes)                                               \
    LBSDA_CELLS_(LBSDA_MEASUREMENT_POINTERS_,                                                    \
                 LBSDA_MEASUREMENT_POINTS_ * LBSDA_POINT_(form, dim) + LBSDA_SCRATCH_(form, dim) \
                     + ((form) == LBSDA_ROWS ? 1 : 3) * (size_t)(outcomes))
#define LBSDA_EXPOSURE_LEN(outcomes) LBSDA_CELLS_(0, 2 * (size_t)(outcomes))
#define LBSDA_TRACKER_LEN(form, dim, outcomes)                                                  \
    LBSDA_CELLS_(LBSDA_TRACKER_POINTERS_,                                                       \
                 (LBSDA_TRACKER_POINTS_ + LBSDA_POINT_(form, dim) + 5) * LBSDA_POINT_(form, dim) \
                     + LBSDA_TALLY_FLOATS_ * (size_t)(outcomes))
#define LBSDA_STREAM_LEN(form, dim, outcomes)                                           \
    LBSDA_CELLS_(LBSDA_STREAM_POINTERS_, LBSDA_STREAM_POINTS_ * LBSDA_POINT_(form, dim) \
                                             + LBSDA_OPERATOR_LEN(form, dim) * (size_t)(outcomes))
#define LBSDA_RECORDER_LEN(outcomes) LBSDA_CELLS_(2, LBSDA_COUNTER_WORDS_ * ((size_t)(outcomes) + 1))
#define LBSDA_DECISIONS_LEN(dim, outcomes)                                                        \
    LBSDA_CELLS_(LBSDA_DECISIONS_POINTERS_,                                                       \
                 (LBSDA_DECISIONS_POINTS_ + LBSDA_DECISIONS_SQUARES_ * (size_t)(dim) + 2) * (dim) \
                     + (outcomes))

// The floats of a state, and of one operator.
#define LBSDA_STATE_LEN(form, dim) (((form) == LBSDA_ROWS ? 1 : 2) * LBSDA_POINT_(form, dim))
#define LBSDA_OPERATOR_LEN(form, dim) \
    ((form) == LBSDA_KETS ? 2 * (size_t)(dim) : LBSDA_STATE_LEN(form, dim))

// The bytes that `save` writes. An `lbsda_sda` takes as many as a stream.
#define LBSDA_TRACKER_SAVED_SIZE(outcomes) (16 + 28 * (size_t)(outcomes))
#define LBSDA_STREAM_SAVED_SIZE(form, dim) (72 + 24 * LBSDA_POINT_(form, dim))

// The floats of the six polarisations' kets, for an initialiser. R is (H + iV)/sqrt(2).
#define LBSDA_KET_H 1.0f, 0.0f, 0.0f, 0.0f
#define LBSDA_KET_V 0.0f, 0.0f, 1.0f, 0.0f
#define LBSDA_KET_D LBSDA_ROOT_HALF_, 0.0f, LBSDA_ROOT_HALF_, 0.0f
#define LBSDA_KET_A LBSDA_ROOT_HALF_, 0.0f, -LBSDA_ROOT_HALF_, 0.0f
#define LBSDA_KET_R LBSDA_ROOT_HALF_, 0.0f, 0.0f, LBSDA_ROOT_HALF_
#define LBSDA_KET_L LBSDA_ROOT_HALF_, 0.0f, 0.0f, -LBSDA_ROOT_HALF_
// The four Bell states, in the order HH, HV, VH, VV.
#define LBSDA_KET_PHI_PLUS LBSDA_ROOT_HALF_, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, LBSDA_ROOT_HALF_, 0.0f
#define LBSDA_KET_PHI_MINUS LBSDA_ROOT_HALF_, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, -LBSDA_ROOT_HALF_, 0.0f
#define LBSDA_KET_PSI_PLUS 0.0f, 0.0f, LBSDA_ROOT_HALF_, 0.0f, LBSDA_ROOT_HALF_, 0.0f, 0.0f, 0.0f
#define LBSDA_KET_PSI_MINUS 0.0f, 0.0f, LBSDA_ROOT_HALF_, 0.0f, -LBSDA_ROOT_HALF_, 0.0f, 0.0f, 0.0f

// Names that end in an underscore serve the macros above, and may change.
#define LBSDA_ROOT_HALF_ 0.70710677f
#define LBSDA_CELLS_(pointers, words) (((pointers) * sizeof(void *) + 4 * (size_t)(words) + 7) / 8)
#define LBSDA_POINT_(form, dim) (((form) == LBSDA_ROWS ? 1 : (size_t)(dim)) * (size_t)(dim))
#define LBSDA_SCRATCH_(form, dim)                               \
    ((form) == LBSDA_ROWS ? (size_t)(dim) * ((size_t)(dim) + 5) \
                          : LBSDA_POINT_(form, dim) * (LBSDA_POINT_(form, dim) + 9) / 2)
#if defined(__GCC_ATOMIC_INT_LOCK_FREE) && __GCC_ATOMIC_INT_LOCK_FREE == 2
#define LBSDA_COUNTER_WORDS_ 1
#else
#define LBSDA_COUNTER_WORDS_ 2
#endif
