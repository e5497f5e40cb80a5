#include "base/radix.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const Ranked *from, Ranked *to, size_t count, int shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

const Ranked *radix_sort(Ranked *entries, size_t count)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= entries[i].key ^ entries[0].key;
    Ranked *spare = entries + count;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differences >> shift) % DIGITS == 0) continue;
        Ranked *sorted = spare;
        sort_by_digit(entries, sorted, count, shift);
        spare = entries;
        entries = sorted;
    }
    return entries;
}
