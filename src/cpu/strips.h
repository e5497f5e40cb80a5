/* strips.h: the usual element-wise program, which has one float dtype throughout, on long rows. */
#pragma once

#include "cpu/walk.h"

enum { STRIP_MAX_STEPS = 64 };

typedef struct {
    Formula *formula;
    int result, inputs[3]; /* Steps of the program. */
} StripStep;

typedef struct {
    const PointwiseProgram *program;
    int count; /* 0 if the program does not suit. */
    StripStep steps[STRIP_MAX_STEPS];
} StripPlan;

void strips_plan(StripPlan *plan, const KernelSet *kernels, const PointwiseProgram *program);
bool strips_suit(const StripPlan *plan, const Plane *plane);
bool strips_compute(const StripPlan *plan, const Plane *plane, Worker *worker);
