// The tests need no C library, so that they also run where there is none.
#ifndef TEST_H
#define TEST_H

#include "lbsda.h"

// Each platform has its own.
void board_print(const char *text);

void print_results(void);
void test_misuse(void);
void test_ownership(void);

// Prints a line with a name, and the bits of each 32-bit word.
void print_words(const char *name, const void *words, size_t size);
// Makes the program exit with a failure unless `condition` is true.
void expect(bool condition, const char *message);

#define TEXT_(line) #line
#define TEXT(line) TEXT_(line)
#define EXPECT(condition) expect(condition, "line " TEXT(__LINE__) ": " #condition)
#define OK(call) EXPECT((call) == LBSDA_OK)

// One qubit with unequal detectors and dark counts, the same with crosstalk, and a spectrum.
extern const lbsda_apparatus polarimeter, crosstalk_polarimeter, spectrometer;
enum { SETTINGS = 6, CHANNELS = 8 };
extern const uint32_t photons[SETTINGS], spectrum[CHANNELS];

#endif
