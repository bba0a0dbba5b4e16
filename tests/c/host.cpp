// Compiles the header as C++11, and runs the tests that need threads or a heap.
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "lbsda.h"

extern "C" {
#include "test.h"
}

void board_print(const char *text) {
    std::fputs(text, stdout);
}

namespace {

// Calls `use` with an object of the smallest size that `init` accepts. The address sanitiser guards its
// end.
template <class Object, class Init, class Use> void with_minimum_size(size_t len, Init init, Use use) {
    for (size_t size = 1; size <= len * sizeof(Object); size++) {
        auto *const object = static_cast<Object *>(std::malloc(size));
        const lbsda_code code = init(object, size);
        if (code == LBSDA_OK) {
            use(object);
        }
        std::free(object);
        if (code != LBSDA_BUFFER_TOO_SMALL) {
            return OK(code);
        }
    }
    expect(false, "the macro's length is too short");
}

void test_minimum_object_sizes(const lbsda_apparatus &apparatus, size_t max_dim, const uint32_t *counts, size_t outcomes) {
    with_minimum_size<lbsda_measurement>(
        LBSDA_MEASUREMENT_LEN(apparatus.form, max_dim, outcomes),
        [&](lbsda_measurement *object, size_t size) { return lbsda_measurement_init(object, size, &apparatus); },
        [&](lbsda_measurement *object) {
            const std::vector<float> seconds(outcomes, 2);
            lbsda_exposure exposure = {};
            exposure.seconds_each = {seconds.data(), seconds.size()};
            EXPECT(lbsda_measurement_fit_exposure(object, counts, outcomes, &exposure) == LBSDA_BUFFER_TOO_SMALL);
            lbsda_scatter scatter;
            OK(lbsda_measurement_fit(object, counts, outcomes, 2));
            OK(lbsda_measurement_scatter(object, &scatter));
        });
    with_minimum_size<lbsda_tracker>(
        LBSDA_TRACKER_LEN(apparatus.form, max_dim, outcomes),
        [&](lbsda_tracker *object, size_t size) { return lbsda_tracker_init(object, size, &apparatus); },
        [&](lbsda_tracker *object) {
            OK(lbsda_tracker_add(object, counts, outcomes, 2));
            OK(lbsda_tracker_run(object));
        });
    with_minimum_size<lbsda_stream>(
        LBSDA_STREAM_LEN(apparatus.form, max_dim, outcomes),
        [&](lbsda_stream *object, size_t size) { return lbsda_stream_init(object, size, &apparatus, 0); },
        [&](lbsda_stream *object) { OK(lbsda_stream_push(object, outcomes - 1)); });
}

void test_concurrent_recording() {
    const uint32_t events = 100000;
    lbsda_recorder recorder[LBSDA_RECORDER_LEN(1)];
    OK(lbsda_recorder_init(recorder, sizeof recorder, 1));
    const auto record = [&] {
        for (uint32_t event = 0; event < events; event++) {
            lbsda_recorder_record(recorder, 0);
        }
    };
    std::thread first(record), second(record);
    uint32_t total = 0;
    lbsda_drained drained;
    for (int round = 0; round < 1000; round++) {
        OK(lbsda_recorder_drain(recorder, &total, 1, &drained));
    }
    first.join();
    second.join();
    OK(lbsda_recorder_drain(recorder, &total, 1, &drained));
    EXPECT(total == 2 * events);
}

// Its constructor runs before `main`, whose exit status then includes these tests.
const struct HostTests {
    HostTests() {
        test_minimum_object_sizes(crosstalk_polarimeter, 3, photons, SETTINGS);
        test_minimum_object_sizes(spectrometer, 3, spectrum, CHANNELS);
        test_concurrent_recording();
    }
} host_tests;

} // namespace
