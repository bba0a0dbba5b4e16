// The start-up code and the harness, which every other program includes.
#include "program.h"

void run_program(void) {}
