#include "program.h"

int main(void) {
    paint_stack();
    run_program();
    report_footprint();
    return 0;
}
