/* rate_agreement.h: does all of a job's audio have one sample rate?
 * A tensor does not carry its rate, so a program could not tell, and would give wrong answers for some of the files. */
#pragma once

#include "base/error.h"

/* Start from `{0}`. */
typedef struct {
    const char *remedy; /* How to give a rate. NULL means the command line's option. */
    int rate;           /* 0 until there is audio. */
    Text path;          /* Of the first file. */
} RateAgreement;

bool rate_agreement_add(RateAgreement *agreement, const char *path, int rate, Error *err);
bool rate_agreement_merge(RateAgreement *agreement, const RateAgreement *later, Error *err);
void rate_agreement_free(RateAgreement *agreement);
