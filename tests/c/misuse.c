// Calls every function with each invalid argument that it can detect.
#include "test.h"

// All memory that a call could modify.
static struct {
    lbsda_measurement measurement[LBSDA_MEASUREMENT_LEN(LBSDA_KETS, 2, SETTINGS)];
    lbsda_measurement row_measurement[LBSDA_MEASUREMENT_LEN(LBSDA_ROWS, 3, CHANNELS)];
    lbsda_tracker tracker[LBSDA_TRACKER_LEN(LBSDA_KETS, 2, SETTINGS)];
    lbsda_stream stream[LBSDA_STREAM_LEN(LBSDA_ROWS, 3, CHANNELS)];
    lbsda_sda sda[LBSDA_STREAM_LEN(LBSDA_ROWS, 3, 0)];
    lbsda_recorder recorder[LBSDA_RECORDER_LEN(SETTINGS)];
    lbsda_decisions decisions[LBSDA_DECISIONS_LEN(3, CHANNELS)];
    uint64_t zeroed[2], garbage[2], moved[2];
    float floats[32];
    uint32_t counts[CHANNELS];
    uint8_t bytes[LBSDA_TRACKER_SAVED_SIZE(SETTINGS)];
    lbsda_interval intervals[3];
    lbsda_summary summary;
    lbsda_scatter scatter;
    lbsda_drained drained;
    lbsda_finding finding;
} fixture;

static const float ket[] = {LBSDA_KET_H}, row[] = {1, 2, 3};
static const lbsda_exposure one_second = {1, {NULL, 0}, {NULL, 0}};
static const lbsda_spectrum valid_spectrum = {spectrum, CHANNELS, 1, {NULL, 0}, 0, 0, NULL, 0};
static uint32_t previous_hash;

static uint32_t hash_fixture(void) {
    uint32_t sum = 0;
    for (size_t byte = 0; byte < sizeof fixture; byte++) {
        sum = sum * 31 + ((const unsigned char *)&fixture)[byte];
    }
    return sum;
}

static void *offset_pointer(const void *pointer, unsigned bytes) {
    return (void *)((uintptr_t)pointer + bytes);
}

static void *copy_object(const void *object) {
    for (size_t byte = 0; byte < sizeof fixture.moved; byte++) {
        ((unsigned char *)fixture.moved)[byte] = ((const unsigned char *)object)[byte];
    }
    return fixture.moved;
}

static void expect_unchanged(bool has_code, const char *message) {
    expect(has_code && hash_fixture() == previous_hash, message);
}

#define EXPECT_ERROR(code, call) (previous_hash = hash_fixture(), expect_unchanged((call) == (code), "line " TEXT(__LINE__)))
// Evaluates `call` with `argument` set to `pointer`.
#define EXPECT_ERROR_FOR(pointer, code, call) \
    do {                                      \
        void *const argument = (pointer);     \
        EXPECT_ERROR(code, call);             \
    } while (0)
#define TEST_BAD_POINTERS(valid, call)                                      \
    do {                                                                    \
        EXPECT_ERROR_FOR(NULL, LBSDA_NULL, call);                           \
        EXPECT_ERROR_FOR(offset_pointer(valid, 2), LBSDA_MISALIGNED, call); \
    } while (0)
#define TEST_BAD_OBJECTS(valid, call)                                                                              \
    do {                                                                                                           \
        void *const other = (void *)(valid) == (void *)fixture.sda ? (void *)fixture.stream : (void *)fixture.sda; \
        void *const invalid_objects[] = {fixture.zeroed, fixture.garbage, copy_object(valid), other};              \
        TEST_BAD_POINTERS(valid, call);                                                                            \
        for (size_t index = 0; index < LBSDA_LEN(invalid_objects); index++) {                                      \
            EXPECT_ERROR_FOR(invalid_objects[index], LBSDA_NOT_INITIALISED, call);                                 \
        }                                                                                                          \
    } while (0)

// `call` initialises `object` of `size` bytes from `argument`, which is `valid` with one invalid field.
#define TEST_BAD_INITS(memory, valid, call)                           \
    do {                                                              \
        void *object = memory;                                        \
        size_t size = sizeof memory;                                  \
        lbsda_apparatus invalid = valid;                              \
        TEST_BAD_POINTERS(&invalid, call);                            \
        invalid.dim = 7;                                              \
        EXPECT_ERROR_FOR(&invalid, LBSDA_NOT_BUILT, call);            \
        invalid = valid, invalid.form = 0;                            \
        EXPECT_ERROR_FOR(&invalid, LBSDA_NOT_BUILT, call);            \
        invalid = valid, invalid.operators.values = NULL;             \
        EXPECT_ERROR_FOR(&invalid, LBSDA_NULL, call);                 \
        invalid = valid, invalid.operators.len -= 1;                  \
        EXPECT_ERROR_FOR(&invalid, LBSDA_WRONG_SIZE, call);           \
        invalid = valid, invalid.operators.len = 0;                   \
        EXPECT_ERROR_FOR(&invalid, LBSDA_WRONG_SIZE, call);           \
        invalid = valid, invalid.efficiencies = valid.operators;      \
        EXPECT_ERROR_FOR(&invalid, LBSDA_WRONG_SIZE, call);           \
        invalid = valid, invalid.dark_rates = (lbsda_floats){row, 0}; \
        EXPECT_ERROR_FOR(&invalid, LBSDA_WRONG_SIZE, call);           \
        invalid = valid;                                              \
        for (size = 0; size < sizeof memory / 2; size += 13) {        \
            EXPECT_ERROR_FOR(&invalid, LBSDA_BUFFER_TOO_SMALL, call); \
        }                                                             \
        size = sizeof memory, object = NULL;                          \
        EXPECT_ERROR_FOR(&invalid, LBSDA_NULL, call);                 \
        object = offset_pointer(memory, 2);                           \
        EXPECT_ERROR_FOR(&invalid, LBSDA_MISALIGNED, call);           \
    } while (0)

#define TEST_BAD_QUERIES(kind, object)                                                               \
    do {                                                                                             \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_state(argument, fixture.floats, 8));                 \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_summary(argument, &fixture.summary));                \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_fidelity(argument, ket, 4, fixture.intervals));      \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_bloch(argument, fixture.intervals, 3));              \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_amplitudes(argument, fixture.intervals, 2));         \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_scatter(argument, &fixture.scatter));                \
        TEST_BAD_POINTERS(fixture.floats, lbsda_##kind##_state(object, argument, 8));                \
        TEST_BAD_POINTERS(&fixture.summary, lbsda_##kind##_summary(object, argument));               \
        TEST_BAD_POINTERS(ket, lbsda_##kind##_fidelity(object, argument, 4, fixture.intervals));     \
        TEST_BAD_POINTERS(fixture.intervals, lbsda_##kind##_fidelity(object, ket, 4, argument));     \
        TEST_BAD_POINTERS(fixture.intervals, lbsda_##kind##_bloch(object, argument, 3));             \
        TEST_BAD_POINTERS(fixture.intervals, lbsda_##kind##_amplitudes(object, argument, 2));        \
        TEST_BAD_POINTERS(&fixture.scatter, lbsda_##kind##_scatter(object, argument));               \
        EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_##kind##_state(object, fixture.floats, 7));             \
        EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_##kind##_fidelity(object, ket, 3, fixture.intervals));  \
        EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_##kind##_bloch(object, fixture.intervals, 2));          \
        EXPECT_ERROR(LBSDA_NOT_APPLICABLE, lbsda_##kind##_amplitudes(object, fixture.intervals, 2)); \
    } while (0)

#define TEST_BAD_SAVES(kind, object)                                                                      \
    do {                                                                                                  \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_save(argument, fixture.bytes, sizeof fixture.bytes));     \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_restore(argument, fixture.bytes, sizeof fixture.bytes));  \
        EXPECT_ERROR(LBSDA_NULL, lbsda_##kind##_save(object, NULL, sizeof fixture.bytes));                \
        EXPECT_ERROR(LBSDA_NULL, lbsda_##kind##_restore(object, NULL, sizeof fixture.bytes));             \
        EXPECT_ERROR(LBSDA_BUFFER_TOO_SMALL, lbsda_##kind##_save(object, fixture.bytes, 40));             \
        OK(lbsda_##kind##_save(object, fixture.bytes, sizeof fixture.bytes));                             \
        EXPECT_ERROR(LBSDA_CORRUPT, lbsda_##kind##_restore(object, fixture.bytes, 40));                   \
        fixture.bytes[30] ^= 1;                                                                           \
        EXPECT_ERROR(LBSDA_CORRUPT, lbsda_##kind##_restore(object, fixture.bytes, sizeof fixture.bytes)); \
    } while (0)

#define TEST_BAD_STREAMS(kind, object)                                                                             \
    do {                                                                                                           \
        TEST_BAD_POINTERS(object, lbsda_##kind##_init_without_table(argument, sizeof object, LBSDA_ROWS, 3, 0));   \
        EXPECT_ERROR(LBSDA_BUFFER_TOO_SMALL, lbsda_##kind##_init_without_table(object, 64, LBSDA_ROWS, 3, 0));     \
        EXPECT_ERROR(LBSDA_NOT_BUILT, lbsda_##kind##_init_without_table(object, sizeof object, LBSDA_ROWS, 0, 0)); \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_push(argument, 0));                                                \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_push_operator(argument, row, 3));                                  \
        TEST_BAD_OBJECTS(object, lbsda_##kind##_state(argument, fixture.floats, 3));                               \
        TEST_BAD_POINTERS(row, lbsda_##kind##_push_operator(object, argument, 3));                                 \
        TEST_BAD_POINTERS(fixture.floats, lbsda_##kind##_state(object, argument, 3));                              \
        EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_##kind##_push(object, CHANNELS));                                     \
        EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_##kind##_push(object, SIZE_MAX));                                     \
        EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_##kind##_state(object, fixture.floats, 4));                           \
        TEST_BAD_SAVES(kind, object);                                                                              \
    } while (0)

static void test_measurement_errors(void) {
    lbsda_measurement *const valid = fixture.measurement;
    EXPECT_ERROR(LBSDA_NO_ESTIMATE, lbsda_measurement_summary(valid, &fixture.summary));
    OK(lbsda_measurement_fit(valid, photons, SETTINGS, 2));
    TEST_BAD_INITS(fixture.measurement, polarimeter, lbsda_measurement_init(object, size, argument));
    TEST_BAD_OBJECTS(valid, lbsda_measurement_set_gap(argument, 1));
    TEST_BAD_OBJECTS(valid, lbsda_measurement_fit(argument, photons, SETTINGS, 1));
    TEST_BAD_OBJECTS(valid, lbsda_measurement_fit_exposure(argument, photons, SETTINGS, &one_second));
    TEST_BAD_POINTERS(photons, lbsda_measurement_fit(valid, argument, SETTINGS, 1));
    TEST_BAD_POINTERS(photons, lbsda_measurement_fit_exposure(valid, argument, SETTINGS, &one_second));
    TEST_BAD_POINTERS(&one_second, lbsda_measurement_fit_exposure(valid, photons, SETTINGS, argument));
    EXPECT_ERROR(LBSDA_OUT_OF_RANGE, lbsda_measurement_set_gap(valid, -1));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_measurement_fit(valid, photons, SETTINGS - 1, 1));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_measurement_fit(valid, photons, (size_t)-1, 1));
    lbsda_exposure each = {0, LBSDA_FLOATS(row), {NULL, 0}};
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_measurement_fit_exposure(valid, photons, SETTINGS, &each));
    TEST_BAD_QUERIES(measurement, valid);

    EXPECT_ERROR(LBSDA_NOT_APPLICABLE, lbsda_measurement_fidelity(fixture.row_measurement, ket, 4, fixture.intervals));
    EXPECT_ERROR(LBSDA_NOT_APPLICABLE, lbsda_measurement_bloch(fixture.row_measurement, fixture.intervals, 3));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_measurement_amplitudes(fixture.row_measurement, fixture.intervals, 2));

    // A failed fit must discard the previous estimate.
    static const uint32_t dead[] = {9671, 1678, 6534, 0, 10490, 4561}, none[SETTINGS] = {0};
    EXPECT(lbsda_measurement_fit(valid, dead, SETTINGS, 2) == LBSDA_DEAD_DETECTOR);
    EXPECT_ERROR(LBSDA_NO_ESTIMATE, lbsda_measurement_state(valid, fixture.floats, 8));
    EXPECT(lbsda_measurement_fit(valid, none, SETTINGS, 2) == LBSDA_NO_COUNTS);
    EXPECT(lbsda_measurement_fit(valid, photons, SETTINGS, -1) == LBSDA_NEGATIVE);
    OK(lbsda_measurement_set_gap(valid, 0));
    EXPECT(lbsda_measurement_fit(valid, photons, SETTINGS, 2) == LBSDA_ROUNDING_FLOOR);
    EXPECT(lbsda_measurement_state(valid, fixture.floats, 8) == LBSDA_ROUNDING_FLOOR);

    const lbsda_apparatus linear = {LBSDA_KETS, 2, {polarimeter.operators.values, 16}, {NULL, 0}, {NULL, 0}};
    EXPECT(lbsda_measurement_init(valid, sizeof fixture.measurement, &linear) == LBSDA_INCOMPLETE);
    EXPECT_ERROR(LBSDA_NOT_INITIALISED, lbsda_measurement_fit(valid, photons, 4, 1));
}

static void test_tracker_errors(void) {
    lbsda_tracker *const valid = fixture.tracker;
    OK(lbsda_tracker_add(valid, photons, SETTINGS, 2));
    TEST_BAD_INITS(fixture.tracker, polarimeter, lbsda_tracker_init(object, size, argument));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_set_half_life(argument, 1));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_set_gap(argument, 1));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_add(argument, photons, SETTINGS, 1));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_add_setting(argument, 0, photons, 2, &one_second));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_clear(argument));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_advance(argument, 1));
    TEST_BAD_OBJECTS(valid, lbsda_tracker_run(argument));
    TEST_BAD_POINTERS(photons, lbsda_tracker_add(valid, argument, SETTINGS, 1));
    TEST_BAD_POINTERS(photons, lbsda_tracker_add_setting(valid, 0, argument, 2, &one_second));
    TEST_BAD_POINTERS(&one_second, lbsda_tracker_add_setting(valid, 0, photons, 2, argument));
    EXPECT_ERROR(LBSDA_OUT_OF_RANGE, lbsda_tracker_set_half_life(valid, -1));
    EXPECT_ERROR(LBSDA_OUT_OF_RANGE, lbsda_tracker_set_gap(valid, __builtin_nanf("")));
    EXPECT_ERROR(LBSDA_NOT_FINITE, lbsda_tracker_add(valid, photons, SETTINGS, __builtin_nanf("")));
    EXPECT_ERROR(LBSDA_ZERO_PROBABILITY, lbsda_tracker_add(valid, photons, SETTINGS, 0));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_tracker_add(valid, photons, SETTINGS - 1, 1));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_tracker_add_setting(valid, SETTINGS - 1, photons, 2, &one_second));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_tracker_add_setting(valid, SIZE_MAX, photons, 2, &one_second));
    TEST_BAD_QUERIES(tracker, valid);
    TEST_BAD_SAVES(tracker, valid);
}

static void test_stream_errors(void) {
    TEST_BAD_INITS(fixture.stream, spectrometer, lbsda_stream_init(object, size, argument, 0));
    TEST_BAD_STREAMS(stream, fixture.stream);
    TEST_BAD_OBJECTS(fixture.stream, lbsda_stream_push_counts(argument, spectrum, CHANNELS));
    TEST_BAD_OBJECTS(fixture.stream, lbsda_stream_batch_size(argument, fixture.counts));
    TEST_BAD_OBJECTS(fixture.stream, lbsda_stream_flush(argument));
    TEST_BAD_POINTERS(spectrum, lbsda_stream_push_counts(fixture.stream, argument, CHANNELS));
    TEST_BAD_POINTERS(fixture.counts, lbsda_stream_batch_size(fixture.stream, argument));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_stream_push_counts(fixture.stream, spectrum, CHANNELS - 1));
    EXPECT_ERROR(LBSDA_NOT_APPLICABLE, lbsda_stream_push_operator(fixture.stream, row, 3));
    EXPECT_ERROR(LBSDA_NOT_APPLICABLE, lbsda_stream_init(fixture.stream, sizeof fixture.stream, &polarimeter, 0));
    EXPECT_ERROR(LBSDA_INCOMPATIBLE, lbsda_sda_restore(fixture.sda, fixture.bytes, sizeof fixture.bytes));

    TEST_BAD_INITS(fixture.sda, spectrometer, lbsda_sda_init(object, size, argument, 0));
    TEST_BAD_STREAMS(sda, fixture.sda);
    static const float negative[] = {1, -2, 3};
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_sda_push_operator(fixture.sda, row, 2));
    EXPECT_ERROR(LBSDA_NEGATIVE, lbsda_sda_push_operator(fixture.sda, negative, 3));
}

static void test_recorder_errors(void) {
    lbsda_recorder *const valid = fixture.recorder;
    OK(lbsda_recorder_record(valid, 1));
    TEST_BAD_POINTERS(valid, lbsda_recorder_init(argument, sizeof fixture.recorder, SETTINGS));
    EXPECT_ERROR(LBSDA_BUFFER_TOO_SMALL, lbsda_recorder_init(valid, sizeof fixture.recorder, SETTINGS + 2));
    EXPECT_ERROR(LBSDA_BUFFER_TOO_SMALL, lbsda_recorder_init(valid, sizeof fixture.recorder, SIZE_MAX));
    TEST_BAD_OBJECTS(valid, lbsda_recorder_record(argument, 0));
    TEST_BAD_OBJECTS(valid, lbsda_recorder_drain(argument, fixture.counts, SETTINGS, &fixture.drained));
    TEST_BAD_POINTERS(fixture.counts, lbsda_recorder_drain(valid, argument, SETTINGS, &fixture.drained));
    TEST_BAD_POINTERS(&fixture.drained, lbsda_recorder_drain(valid, fixture.counts, SETTINGS, argument));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_recorder_drain(valid, fixture.counts, SETTINGS - 1, &fixture.drained));
}

static void test_decision_errors(void) {
    lbsda_decisions *const valid = fixture.decisions;
    const size_t object_size = sizeof fixture.decisions;
    TEST_BAD_INITS(fixture.decisions, spectrometer, lbsda_decisions_init(object, size, argument, &valid_spectrum));
    TEST_BAD_POINTERS(&valid_spectrum, lbsda_decisions_init(valid, object_size, &spectrometer, argument));
    EXPECT_ERROR(LBSDA_NOT_APPLICABLE, lbsda_decisions_init(valid, object_size, &polarimeter, &valid_spectrum));
    static const lbsda_component unscaled[] = {{LBSDA_EXACT, 0}, {LBSDA_TEMPLATE, 0}, {LBSDA_EXACT, 0}};
    static const struct {
        lbsda_code code;
        lbsda_spectrum spectrum;
    } cases[] = {
        {LBSDA_NULL, {NULL, CHANNELS, 1, {NULL, 0}, 0, 0, NULL, 0}},
        {LBSDA_WRONG_SIZE, {spectrum, CHANNELS - 1, 1, {NULL, 0}, 0, 0, NULL, 0}},
        {LBSDA_WRONG_SIZE, {spectrum, CHANNELS, 1, {row, 2}, 0, 0, NULL, 0}},
        {LBSDA_OUT_OF_RANGE, {spectrum, CHANNELS, 1, {NULL, 0}, 0, 95, NULL, 0}},
        {LBSDA_NULL, {spectrum, CHANNELS, 1, {NULL, 0}, 0, 0, NULL, 3}},
        {LBSDA_WRONG_SIZE, {spectrum, CHANNELS, 1, {NULL, 0}, 0, 0, unscaled, 2}},
        {LBSDA_OUT_OF_RANGE, {spectrum, CHANNELS, 1, {NULL, 0}, 0, 0, unscaled, 3}},
        {LBSDA_OUT_OF_RANGE, {spectrum, CHANNELS, 0, {NULL, 0}, 0, 0, NULL, 0}},
    };
    for (size_t index = 0; index < LBSDA_LEN(cases); index++) {
        EXPECT_ERROR(cases[index].code, lbsda_decisions_init(valid, object_size, &spectrometer, &cases[index].spectrum));
    }
    TEST_BAD_OBJECTS(valid, lbsda_decisions_advance(argument, 1));
    TEST_BAD_OBJECTS(valid, lbsda_decisions_finding(argument, 0, &fixture.finding));
    TEST_BAD_POINTERS(&fixture.finding, lbsda_decisions_finding(valid, 0, argument));
    EXPECT_ERROR(LBSDA_NO_ESTIMATE, lbsda_decisions_finding(valid, 0, &fixture.finding));
    OK(lbsda_decisions_advance(valid, UINT32_MAX));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_decisions_finding(valid, 3, &fixture.finding));
}

// Writes a real matrix that is zero except for its four `corners`, given row by row.
static void write_matrix(float *matrix, size_t dim, const float corners[4]) {
    for (size_t index = 0; index < 2 * dim * dim; index++) {
        matrix[index] = 0;
    }
    const size_t indices[] = {0, dim - 1, dim * (dim - 1), dim * dim - 1};
    for (size_t corner = 0; corner < 4; corner++) {
        matrix[2 * indices[corner]] = corners[corner];
    }
}

static const float qubit[8] = {1}, pair[32] = {1};
static const struct {
    lbsda_code (*compute)(const float *, size_t, float *);
    const float *state;
    size_t dim;
} quantities[] = {
    {lbsda_state_purity, qubit, 2},      {lbsda_state_entropy, qubit, 2},    {lbsda_state_azimuth, qubit, 2},
    {lbsda_state_ellipticity, qubit, 2}, {lbsda_state_concurrence, pair, 4}, {lbsda_state_negativity, pair, 4},
    {lbsda_state_chsh, pair, 4},
};

static void test_state_validation(void) {
    static const struct {
        lbsda_code code;
        float corners[4];
    } cases[] = {
        {LBSDA_NOT_FINITE, {__builtin_inff(), 0, 0, 0}},
        {LBSDA_NOT_FINITE, {0.5f, __builtin_nanf(""), 0, 0.5f}},
        {LBSDA_NOT_HERMITIAN, {0.5f, 0.3f, 0, 0.5f}},
        {LBSDA_NEGATIVE, {1.5f, 0, 0, -0.5f}},
        {LBSDA_NEGATIVE, {0.5f, 0.51f, 0.51f, 0.5f}},
        {LBSDA_OUT_OF_RANGE, {0, 0, 0, 0}},
        {LBSDA_OUT_OF_RANGE, {0.5f, 0, 0, 0.49f}},
        {LBSDA_OUT_OF_RANGE, {900, 0, 0, 100}},
        // A pure state that was rounded to five digits.
        {LBSDA_OK, {0.33333f, 0.47141f, 0.47141f, 0.66666f}},
    };
    float matrix[32], results[2];
    for (size_t index = 0; index < LBSDA_LEN(cases); index++) {
        const lbsda_code code = cases[index].code;
        for (size_t k = 0; k < LBSDA_LEN(quantities); k++) {
            const size_t dim = quantities[k].dim;
            write_matrix(matrix, dim, cases[index].corners);
            results[0] = -9;
            EXPECT(quantities[k].compute(matrix, 2 * dim * dim, results) == code);
            EXPECT((results[0] != -9) == (code == LBSDA_OK));
        }
        write_matrix(matrix, 2, cases[index].corners);
        EXPECT(lbsda_state_eigenvalues(matrix, 8, results, 2) == code);
        EXPECT(lbsda_state_fidelity_to_ket(matrix, 8, ket, 4, results) == code);
        EXPECT(lbsda_state_fidelity(matrix, qubit, 8, results) == code);
        EXPECT(lbsda_state_fidelity(qubit, matrix, 8, results) == code);
    }
    static const float unnormalised[] = {1, 0, 1, 0};
    EXPECT_ERROR(LBSDA_OUT_OF_RANGE, lbsda_state_fidelity_to_ket(qubit, 8, unnormalised, 4, fixture.floats));
}

static void test_state_errors(void) {
    for (size_t k = 0; k < LBSDA_LEN(quantities); k++) {
        const size_t len = 2 * quantities[k].dim * quantities[k].dim;
        TEST_BAD_POINTERS(qubit, quantities[k].compute(argument, len, fixture.floats));
        TEST_BAD_POINTERS(fixture.floats, quantities[k].compute(quantities[k].state, len, argument));
        EXPECT_ERROR(LBSDA_WRONG_SIZE, quantities[k].compute(quantities[k].state, len - 1, fixture.floats));
    }
    TEST_BAD_POINTERS(qubit, lbsda_state_eigenvalues(argument, 8, fixture.floats, 2));
    TEST_BAD_POINTERS(fixture.floats, lbsda_state_eigenvalues(qubit, 8, argument, 2));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_state_eigenvalues(qubit, 8, fixture.floats, 1));
    TEST_BAD_POINTERS(ket, lbsda_state_fidelity_to_ket(qubit, 8, argument, 4, fixture.floats));
    TEST_BAD_POINTERS(fixture.floats, lbsda_state_fidelity_to_ket(qubit, 8, ket, 4, argument));
    EXPECT_ERROR(LBSDA_WRONG_SIZE, lbsda_state_fidelity_to_ket(qubit, 8, qubit, 5, fixture.floats));
    TEST_BAD_POINTERS(qubit, lbsda_state_fidelity(qubit, argument, 8, fixture.floats));
    TEST_BAD_POINTERS(fixture.floats, lbsda_state_fidelity(qubit, qubit, 8, argument));
}

void test_misuse(void) {
    fixture.garbage[0] = 0x0123456789abcdefu;
    OK(lbsda_measurement_init(fixture.measurement, sizeof fixture.measurement, &polarimeter));
    OK(lbsda_measurement_init(fixture.row_measurement, sizeof fixture.row_measurement, &spectrometer));
    OK(lbsda_tracker_init(fixture.tracker, sizeof fixture.tracker, &polarimeter));
    OK(lbsda_stream_init(fixture.stream, sizeof fixture.stream, &spectrometer, 0));
    OK(lbsda_sda_init_without_table(fixture.sda, sizeof fixture.sda, LBSDA_ROWS, 3, 0));
    OK(lbsda_recorder_init(fixture.recorder, sizeof fixture.recorder, SETTINGS));
    OK(lbsda_decisions_init(fixture.decisions, sizeof fixture.decisions, &spectrometer, &valid_spectrum));
    test_measurement_errors();
    test_tracker_errors();
    test_stream_errors();
    test_recorder_errors();
    test_decision_errors();
    test_state_errors();
    test_state_validation();

    for (int32_t code = LBSDA_INCOMPATIBLE - 1; code <= LBSDA_DROPPED + 1; code++) {
        const bool is_code = code >= LBSDA_INCOMPATIBLE && code <= LBSDA_DROPPED;
        EXPECT((lbsda_text(code) != lbsda_text(INT32_MIN)) == is_code && lbsda_text(code)[0] != 0);
    }
}
