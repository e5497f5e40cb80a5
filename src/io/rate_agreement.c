#include "io/rate_agreement.h"

bool rate_agreement_add(RateAgreement *agreement, const char *path, int rate, Error *err)
{
    if (agreement->rate == 0) {
        agreement->rate = rate;
        text_puts(&agreement->path, path);
    }
    if (agreement->path.failed) return error_out_of_memory(err);
    const char *remedy = agreement->remedy ? agreement->remedy : "--sample-rate";
    return rate == agreement->rate ||
           error_set(err, "%s is sampled at %d Hz, but %s at %d Hz; give the rate that the model needs with %s", path,
                     rate, text_string(&agreement->path), agreement->rate, remedy);
}

bool rate_agreement_merge(RateAgreement *agreement, const RateAgreement *later, Error *err)
{
    return later->rate == 0 || rate_agreement_add(agreement, text_string(&later->path), later->rate, err);
}

void rate_agreement_free(RateAgreement *agreement)
{
    text_free(&agreement->path);
}
