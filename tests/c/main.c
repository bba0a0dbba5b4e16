// reference.rs has the same numbers.
#include "test.h"

static const float kets[] = {LBSDA_KET_H, LBSDA_KET_V, LBSDA_KET_D, LBSDA_KET_A, LBSDA_KET_R, LBSDA_KET_L};
static const float efficiencies[] = {0.6f, 0.4f, 0.5f, 0.8f, 0.7f, 0.9f};
static const float dark_rates[] = {30, 45, 25, 40, 10, 20};
const lbsda_apparatus polarimeter = {LBSDA_KETS, 2, LBSDA_FLOATS(kets), LBSDA_FLOATS(efficiencies),
                                     LBSDA_FLOATS(dark_rates)};
// Of the state with X = 0.3, Y = 0.5 and Z = 0.6.
const uint32_t photons[SETTINGS] = {9671, 1678, 6534, 5702, 10490, 4561};

static const float matrices[] = {
    0.9f, 0, 0,     0,     0,     0,     0.1f, 0,
    0.1f, 0, 0,     0,     0,     0,     0.9f, 0,
    0.5f, 0, 0.4f,  0,     0.4f,  0,     0.5f, 0,
    0.5f, 0, -0.4f, 0,     -0.4f, 0,     0.5f, 0,
    0.5f, 0, 0,     -0.4f, 0,     0.4f,  0.5f, 0,
    0.5f, 0, 0,     0.4f,  0,     -0.4f, 0.5f, 0,
};
const lbsda_apparatus crosstalk_polarimeter = {LBSDA_MATRICES, 2, LBSDA_FLOATS(matrices), LBSDA_FLOATS(efficiencies), {NULL, 0}};

static const float rows[] = {1, 0, 8, 9, 0, 6, 2, 1, 5, 0, 1, 4, 0, 2, 3, 0, 9, 2, 0, 3, 1, 0, 0, 1};
const lbsda_apparatus spectrometer = {LBSDA_ROWS, 3, LBSDA_FLOATS(rows), {NULL, 0}, {NULL, 0}};
// Of the first and the third component.
const uint32_t spectrum[CHANNELS] = {1010, 2390, 912, 395, 307, 193, 104, 98};

static bool has_failed;

void expect(bool condition, const char *message) {
    if (!condition) {
        board_print("FAILED ");
        board_print(message);
        board_print("\n");
        has_failed = true;
    }
}

void print_words(const char *name, const void *words, size_t size) {
    const unsigned char *bytes = words;
    board_print(name);
    for (size_t first = 0; first < size; first += 4) {
        char text[] = " 00000000";
        for (size_t digit = 0; digit < 8; digit++) {
            text[8 - digit] = "0123456789abcdef"[(bytes[first + digit / 2] >> (digit % 2 * 4)) & 15];
        }
        board_print(text);
    }
    board_print("\n");
}

int main(void) {
    print_results();
    test_misuse();
    test_ownership();
    return has_failed;
}
