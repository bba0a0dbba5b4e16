// A typical use of the library. Its objects are statics, so the measured stack is the library's.
#include "../harness.h"

void run_program(void);
