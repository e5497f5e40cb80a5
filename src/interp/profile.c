#include "interp/profile.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    size_t start;
    Tally tally;
} Line;

typedef struct Listing {
    const Source *source;
    struct Listing *next;
    size_t count;
    Line lines[];
} Listing;

struct Profile {
    pthread_mutex_t lock;
    Listing *listings; /* An archive has many sources. They are listed in the order in which they were met. */
    bool failed;
};

Profile *profile_new(Error *err)
{
    Profile *profile = mem_alloc(1, sizeof *profile, err);
    if (profile) *profile = (Profile){.lock = PTHREAD_MUTEX_INITIALIZER};
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile) return;
    for (Listing *listing = profile->listings, *next; listing; listing = next) {
        next = listing->next;
        mem_free(listing);
    }
    pthread_mutex_destroy(&profile->lock);
    mem_free(profile);
}

static Listing *listing_new(const Source *source)
{
    size_t count = 1;
    for (size_t i = 0; i < source->length; i++)
        count += source->text[i] == '\n';
    Error ignored;
    Listing *listing = mem_zeroed(1, sizeof *listing + count * sizeof(Line), &ignored);
    if (!listing) return NULL;
    *listing = (Listing){.source = source, .count = 1};
    for (size_t i = 0; i < source->length; i++) {
        if (source->text[i] == '\n') listing->lines[listing->count++].start = i + 1;
    }
    return listing;
}

static Listing *find_listing(Profile *profile, const Source *source)
{
    Listing **place = &profile->listings;
    while (*place && (*place)->source != source)
        place = &(*place)->next;
    if (!*place) *place = listing_new(source);
    return *place;
}

static Line *line_at(Listing *listing, size_t offset)
{
    size_t low = 0, high = listing->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (listing->lines[middle].start <= offset) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &listing->lines[low];
}

void profile_add(Profile *profile, const Site *site, const Tally *tally)
{
    while (site && (!site->span.source || site->span.source->is_prelude))
        site = site->caller;
    if (!site || tally->calls == 0) return;
    pthread_mutex_lock(&profile->lock);
    Listing *listing = find_listing(profile, site->span.source);
    profile->failed |= !listing;
    if (listing) {
        Tally *sum = &line_at(listing, site->span.start)->tally;
        sum->seconds += tally->seconds;
        sum->occupancy += tally->occupancy;
        sum->calls += tally->calls;
        sum->examples += tally->examples;
        sum->fallbacks += tally->fallbacks;
    }
    pthread_mutex_unlock(&profile->lock);
}

static void write_source_line(const Source *source, size_t start, Text *out)
{
    size_t end = start;
    while (end < source->length && source->text[end] != '\n' && source->text[end] != '\r')
        end++;
    text_append(out, source->text + start, end - start);
    text_putc(out, '\n');
}

static void write_listing(const Listing *listing, double total, Text *out)
{
    for (size_t i = 0; i < listing->count; i++) {
        const Tally *tally = &listing->lines[i].tally;
        if (tally->calls == 0) continue;
        size_t number = listing->source->lines_before + i + 1;
        double calls = (double)tally->calls, share = total > 0 ? tally->seconds / total : 0;
        text_printf(out, "%5zu %9.4f %5.1f%% %10" PRId64 " %9.1f %9.0f%% %10" PRId64 "  ", number, tally->seconds,
                    100 * share, tally->calls, (double)tally->examples / calls, 100 * tally->occupancy / calls,
                    tally->fallbacks);
        write_source_line(listing->source, listing->lines[i].start, out);
    }
}

void profile_write(const Profile *profile, Text *out)
{
    double total = 0;
    for (const Listing *listing = profile->listings; listing; listing = listing->next) {
        for (size_t i = 0; i < listing->count; i++)
            total += listing->lines[i].tally.seconds;
    }
    text_puts(out, " line   seconds  share      calls  examples  occupancy  fallbacks  source\n");
    const char *file = ""; /* An exported program has a source for each line. */
    for (const Listing *listing = profile->listings; listing; listing = listing->next) {
        if (profile->listings->next && strcmp(file, listing->source->name) != 0)
            text_printf(out, "%s\n", listing->source->name);
        file = listing->source->name;
        write_listing(listing, total, out);
    }
    out->failed |= profile->failed;
}
