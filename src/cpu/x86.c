#include "cpu/x86.h"

#include <string.h>
#include <sys/mman.h>

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum { PREFIX_NONE, PREFIX_66, PREFIX_F3 };
enum { RAX = 0, RDX = 2, SIB_FOLLOWS = 4, RSI = 6, RDI = 7 };
/* Where a comparison leaves its outcome. */
enum { MASK_REGISTER = 1, AVX2_MASK_REGISTER = 15 };
enum { NO_IMMEDIATE = -1, LOOP_ALIGNMENT = 64 };

typedef struct {
    uint8_t map, prefix, opcode;
} Opcode;

typedef struct {
    Opcode opcode;
    DType dtype; /* Of the last operand. */
    bool is_long, w_bit;
    int mask, immediate;
} Encoding;

static bool is_avx512(const X86Writer *writer)
{
    return writer->lanes == 8;
}

static bool has_row_table(const X86Writer *writer)
{
    return writer->row_bytes == 0;
}

int x86_register_count(const X86Writer *writer)
{
    return is_avx512(writer) ? X86_MAX_REGISTERS : AVX2_MASK_REGISTER;
}

bool x86_has(const X86Writer *writer, X86Op op, DType dtype)
{
    return dtype != DTYPE_INT64 || is_avx512(writer) || (op != X86_MULTIPLY && op != X86_CONVERT);
}

static uint8_t *put_int32(uint8_t *next, int32_t number)
{
    return mempcpy(next, &number, sizeof number);
}

static int bit(int number, int position)
{
    return number >> position & 1;
}

/* Both prefixes hold the high bits of register numbers inverted. `rm` is 0 for memory. */
static uint8_t *put_prefix(const X86Writer *writer, uint8_t *next, const Encoding *how, int reg, int first, int rm)
{
    int extensions = !bit(reg, 3) << 7 | !bit(rm, 4) << 6 | !bit(rm, 3) << 5 | how->opcode.map;
    int source = how->w_bit << 7 | (~first & 15) << 3 | how->opcode.prefix;
    if (is_avx512(writer)) {
        *next++ = 0x62;
        *next++ = extensions | !bit(reg, 4) << 4;
        *next++ = source | 1 << 2;
        *next++ = (1 + how->is_long) << 5 | !bit(first, 4) << 3 | how->mask;
    } else {
        *next++ = 0xC4;
        *next++ = extensions;
        *next++ = source | how->is_long << 2;
    }
    return next;
}

/* AVX-512 counts a one-byte displacement in whole operands. */
static uint8_t *put_address(const X86Writer *writer, uint8_t *next, DType dtype, int reg, X86Operand place)
{
    if (place.kind == X86_ROWS && has_row_table(writer)) {
        *next++ = (reg & 7) << 3 | SIB_FOLLOWS;
        *next++ = RSI << 3 | RAX;
        return next;
    }
    if (place.kind == X86_ROWS) place.number *= writer->row_bytes;
    int base = place.kind == X86_POOL ? RDX : dtype == DTYPE_FLOAT32 ? RSI : RDI;
    int width = (int)(has_row_table(writer) ? sizeof(double) : dtype_size(dtype));
    int unit = is_avx512(writer) ? writer->lanes * width : 1, units = place.number / unit;
    bool is_short = place.number % unit == 0 && units >= INT8_MIN && units <= INT8_MAX;
    *next++ = (is_short ? 0x40 : 0x80) | (reg & 7) << 3 | base;
    if (!is_short) return put_int32(next, place.number);
    *next++ = (uint8_t)units;
    return next;
}

static void find_row(X86Writer *writer, int row)
{
    uint8_t bytes[8] = {0x48, 0x8B, 0x80 | RAX << 3 | RDI}; /* mov rax, [rdi + ...] */
    const uint8_t *end = put_int32(bytes + 3, row * (int)sizeof(char *));
    text_append(&writer->code, (const char *)bytes, end - bytes);
}

static void encode(X86Writer *writer, const Encoding *how, int reg, int first, X86Operand second)
{
    if (second.kind == X86_ROWS && has_row_table(writer)) find_row(writer, second.number);
    bool is_register = second.kind == X86_REGISTER;
    uint8_t bytes[16], *next = put_prefix(writer, bytes, how, reg, first, is_register ? second.number : 0);
    *next++ = how->opcode.opcode;
    if (is_register) {
        *next++ = 0xC0 | (reg & 7) << 3 | (second.number & 7);
    } else {
        next = put_address(writer, next, how->dtype, reg, second);
    }
    if (how->immediate != NO_IMMEDIATE) *next++ = how->immediate;
    text_append(&writer->code, (const char *)bytes, next - bytes);
}

/* Under AVX2 the W bit is mostly ignored, but Valgrind insists that it is then clear. */
static Encoding encoding(const X86Writer *writer, Opcode opcode, DType dtype)
{
    bool is_wide = dtype != DTYPE_FLOAT32;
    return (Encoding){opcode, dtype, .is_long = is_wide || has_row_table(writer), .w_bit = is_wide && is_avx512(writer),
                      .immediate = NO_IMMEDIATE};
}

/* Most instructions on floats tell the precision by their prefix. Those that only move bits serve int64 too. */
static Opcode by_precision(uint8_t opcode, DType dtype)
{
    return (Opcode){MAP_0F, dtype == DTYPE_FLOAT32 ? PREFIX_NONE : PREFIX_66, opcode};
}

static Opcode opcode_for(const X86Writer *writer, X86Op op, DType dtype)
{
    static const uint8_t plain[] = {
        [X86_ADD] = 0x58,     [X86_SUBTRACT] = 0x5C, [X86_MULTIPLY] = 0x59, [X86_DIVIDE] = 0x5E, [X86_GREATER] = 0x5F,
        [X86_LESSER] = 0x5D,  [X86_AND] = 0x54,      [X86_OR] = 0x56,       [X86_XOR] = 0x57,    [X86_SQRT] = 0x51,
        [X86_CONVERT] = 0x5A, [X86_LOAD] = 0x10,     [X86_STORE] = 0x11,
    };
    bool is_wide = dtype != DTYPE_FLOAT32, is_integer = dtype == DTYPE_INT64;
    if (op == X86_MULTIPLY_ADD) return (Opcode){MAP_0F38, PREFIX_66, 0xB8};
    if (op == X86_ROUND) return (Opcode){MAP_0F3A, PREFIX_66, 0x08 + is_wide};
    if (op == X86_BLEND && is_avx512(writer)) return (Opcode){MAP_0F38, PREFIX_66, 0x65};
    if (op == X86_BLEND) return (Opcode){MAP_0F3A, PREFIX_66, 0x4A + is_wide};
    if (is_integer && op == X86_ADD) return (Opcode){MAP_0F, PREFIX_66, 0xD4};
    if (is_integer && op == X86_SUBTRACT) return (Opcode){MAP_0F, PREFIX_66, 0xFB};
    if (is_integer && op == X86_MULTIPLY) return (Opcode){MAP_0F38, PREFIX_66, 0x40};
    if (is_integer && op == X86_CONVERT) return (Opcode){MAP_0F, PREFIX_F3, 0xE6};
    return by_precision(plain[op], dtype);
}

void x86_write(X86Writer *writer, X86Op op, DType dtype, int destination, int first, X86Operand second, int immediate)
{
    Encoding how = encoding(writer, opcode_for(writer, op, dtype), dtype);
    how.is_long |= op == X86_CONVERT;
    if (op == X86_MULTIPLY_ADD) how.w_bit = dtype == DTYPE_FLOAT64;
    if (op == X86_ROUND) how.immediate = immediate;
    if (op == X86_BLEND && is_avx512(writer)) {
        how.mask = MASK_REGISTER;
    } else if (op == X86_BLEND) {
        how.immediate = AVX2_MASK_REGISTER << 4;
    }
    encode(writer, &how, destination, op >= X86_SQRT ? 0 : first, second);
}

void x86_compare(X86Writer *writer, X86Test test, DType dtype, int first, X86Operand second)
{
    Encoding how = encoding(writer, by_precision(0xC2, dtype), dtype);
    if (dtype == DTYPE_INT64) {
        how.opcode = (Opcode){MAP_0F38, PREFIX_66, test == X86_EQUAL ? 0x29 : 0x37};
    } else {
        how.immediate = test;
    }
    encode(writer, &how, is_avx512(writer) ? MASK_REGISTER : AVX2_MASK_REGISTER, first, second);
}

static const char landing[] = "\xF3\x0F\x1E\xFA"; /* endbr64, for systems that check the targets of calls. */

size_t x86_begin_loop(X86Writer *writer)
{
    do {
        text_append(&writer->code, "\xCC", 1); /* int3 */
    } while (writer->code.length % LOOP_ALIGNMENT != 0 && !writer->code.failed);
    size_t start = writer->code.length;
    text_append(&writer->code, landing, sizeof landing - 1);
    return start;
}

void x86_end_loop(X86Writer *writer, size_t start)
{
    const uint8_t onward[] = {
        0x48, 0x83, 0xC7, writer->lanes * sizeof(double), /* add rdi */
        0x48, 0x83, 0xC6, writer->lanes * sizeof(float),  /* add rsi */
        0x48, 0xFF, 0xC9,                                 /* dec rcx */
        0x0F, 0x85,                                       /* jnz */
    };
    const uint8_t onward_in_table[] = {
        0x48, 0x83, 0xC6, writer->lanes * sizeof(double), /* add rsi */
        0x48, 0x39, 0xCE,                                 /* cmp rsi, rcx */
        0x0F, 0x82,                                       /* jb */
    };
    static const char leave[] = "\xC5\xF8\x77\xC3"; /* vzeroupper, ret */
    if (has_row_table(writer)) {
        text_append(&writer->code, (const char *)onward_in_table, sizeof onward_in_table);
    } else {
        text_append(&writer->code, (const char *)onward, sizeof onward);
    }
    int32_t distance = (int32_t)(start + sizeof landing - 1) - (int32_t)(writer->code.length + sizeof distance);
    text_append(&writer->code, (const char *)&distance, sizeof distance);
    text_append(&writer->code, leave, sizeof leave - 1);
}

void *x86_load(const X86Writer *writer)
{
    size_t length = writer->code.length;
    if (writer->code.failed) return NULL;
    void *code = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED) return NULL;
    memcpy(code, writer->code.data, length);
    if (mprotect(code, length, PROT_READ | PROT_EXEC) == 0) return code;
    munmap(code, length);
    return NULL;
}

void x86_unload(void *code, size_t length)
{
    if (code) munmap(code, length);
}
