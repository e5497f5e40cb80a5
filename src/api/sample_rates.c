#include "api/sample_rates.h"

#include "base/memory.h"
#include "io/rate_agreement.h"

#define REMEDY "the sample_rate of tsi_read_audio, or of tsi.Audio in Python"

static bool add_file(RateAgreement *rates, const tsi_value *audio, const char *name, Error *err)
{
    Text place = {0};
    text_puts(&place, text_string(&audio->text));
    if (name) text_printf(&place, " (for '%s')", name);
    bool ok = place.failed ? error_out_of_memory(err) : rate_agreement_add(rates, place.data, audio->sample_rate, err);
    text_free(&place);
    return ok;
}

/* `name` is the outermost key on the way here, which is an argument's or an attribute's. */
static bool add_value(RateAgreement *rates, const tsi_value *value, const char *name, Error *err)
{
    if (tsi_sample_rate(value) == 0 || value->is_rate_stated) return true;
    if (value->kind == TSI_TENSOR) return value->sample_rate == rates->rate || add_file(rates, value, name, err);
    for (size_t i = 0; i < tsi_count(value); i++) {
        const char *item_name = name ? name : tsi_as_string(tsi_key(value, i), NULL);
        if (!add_value(rates, tsi_item(value, i), item_name, err)) return false;
    }
    return true;
}

bool check_sample_rates(const tsi_model *model, const tsi_value *const *values, size_t count, Error *err)
{
    RateAgreement rates = {.remedy = REMEDY};
    const tsi_value *loaded[] = {model->config, model->weights, model->attributes};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(loaded); i++)
        ok = add_value(&rates, loaded[i], NULL, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_value(&rates, values[i], NULL, err);
    rate_agreement_free(&rates);
    return ok;
}
