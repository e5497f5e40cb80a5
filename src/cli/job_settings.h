/* job_settings.h: all that a job's results depend on, apart from its examples.
 * Each setting has the name by which a user knows it, and a value that is text or a digest. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "cli/options.h"

typedef enum {
    SETTING_INPUT,     /* The model or a shared argument. Its value is a digest. */
    SETTING_OPTION,    /* Another value makes another job. */
    SETTING_CONDITION, /* A limit, or the release: another value matters only if a result shows it. */
    SETTING_KINDS
} SettingKind;

/* Start from `{0}`. Running out of memory is sticky, as for a Text. */
typedef struct {
    json_t *json;    /* An object with a member for each kind, which maps names to values. */
    json_t *origins; /* For messages: what the command line says for each input. */
    bool failed;
} JobSettings;

void job_settings_add_input(JobSettings *settings, const char *name, const char *origin, uint64_t digest);
/* `entry` may be NULL, for the default. */
void job_settings_add_options(JobSettings *settings, const Options *options, const char *entry,
                              const Arguments *arguments);
void job_settings_free(JobSettings *settings);

/* Appends each difference in words, with "; " between them. `earlier` is what JobSettings.json was. */
void job_settings_compare(const JobSettings *settings, const json_t *earlier, SettingKind kind, Text *changes);
