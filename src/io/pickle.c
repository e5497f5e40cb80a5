#include "io/pickle.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/lines.h"
#include "io/unpickler.h"

/* The opcodes, under their names in Python's pickletools. */
enum {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    POP = '0',
    POP_MARK = '1',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    BINFLOAT = 'G',
    INT = 'I',
    BININT = 'J',
    BININT1 = 'K',
    LONG = 'L',
    BININT2 = 'M',
    NONE = 'N',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    DICT = 'd',
    APPENDS = 'e',
    BINGET = 'h',
    LONG_BINGET = 'j',
    OBJ = 'o',
    PUT = 'p',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ = 0x81,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8A,
    LONG4 = 0x8B,
    SHORT_BINUNICODE = 0x8C,
    BINUNICODE8 = 0x8D,
    BINBYTES8 = 0x8E,
    EMPTY_SET = 0x8F,
    ADDITEMS = 0x90,
    FROZENSET = 0x91,
    NEWOBJ_EX = 0x92,
    STACK_GLOBAL = 0x93,
    MEMOIZE = 0x94,
    FRAME = 0x95,
    BYTEARRAY8 = 0x96,
};

enum { NEWEST_PROTOCOL = 5, MAX_NAME_BYTES = 1024 };

static const char WIDE_INTEGER[] = "an integer of more than 64 bits";

typedef struct {
    Unpickler *unpickler;
    const Dialect *dialect;
    const char *next, *end;
    Value *stack, *memo;
    size_t height, stack_capacity, memo_count, memo_capacity;
    size_t *marks; /* Heights of the stack. */
    size_t mark_count, mark_capacity;
    Error *err;
} Machine;

bool unpickler_keep(Unpickler *unpickler, Value value)
{
    bool kept = list_push(unpickler->pickle->made.list, value, unpickler->err);
    value_release(value);
    return kept;
}

bool unpickler_append(Unpickler *unpickler, List *list, const Value *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!list_push(list, items[i], unpickler->err)) return false;
    }
    return true;
}

bool unpickler_container(Unpickler *unpickler, ValueKind kind, const Value *items, size_t count, Value *result)
{
    return list_new(NULL, kind, count, result, unpickler->err) && unpickler_keep(unpickler, *result) &&
           unpickler_append(unpickler, result->list, items, count);
}

static bool report_early_end(const Machine *machine)
{
    return error_set(machine->err, "the pickle ends too early");
}

static bool take_bytes(Machine *machine, size_t count, const char **bytes)
{
    if ((size_t)(machine->end - machine->next) < count) return report_early_end(machine);
    *bytes = machine->next;
    machine->next += count;
    return true;
}

/* Unsigned and little-endian. */
static bool take_number(Machine *machine, size_t width, uint64_t *number)
{
    const char *bytes = NULL;
    if (!take_bytes(machine, width, &bytes)) return false;
    *number = 0;
    for (size_t i = 0; i < width; i++)
        *number |= (uint64_t)(uint8_t)bytes[i] << 8 * i;
    return true;
}

static bool push(Machine *machine, Value value)
{
    if (!ARRAY_RESERVE(machine->stack, machine->stack_capacity, machine->height + 1, machine->err)) return false;
    machine->stack[machine->height++] = value;
    return true;
}

/* The top `count` values, which stay where they are until the next push. */
static const Value *pop(Machine *machine, size_t count)
{
    size_t floor = machine->mark_count > 0 ? machine->marks[machine->mark_count - 1] : 0;
    if (machine->height - floor < count) {
        error_set(machine->err, "the pickle uses a value that it has not made");
        return NULL;
    }
    machine->height -= count;
    return machine->stack + machine->height;
}

static bool push_mark(Machine *machine)
{
    if (!ARRAY_RESERVE(machine->marks, machine->mark_capacity, machine->mark_count + 1, machine->err)) return false;
    machine->marks[machine->mark_count++] = machine->height;
    return true;
}

static bool pop_mark(Machine *machine, size_t *count)
{
    if (machine->mark_count == 0) return error_set(machine->err, "the pickle ends a sequence that it has not begun");
    *count = machine->height - machine->marks[--machine->mark_count];
    return true;
}

static bool push_other(Machine *machine, const char *what)
{
    Value other;
    return machine->dialect->other(machine->unpickler, what, &other) && push(machine, other);
}

static bool push_integer(Machine *machine, uint64_t width, bool is_signed)
{
    uint64_t bits;
    const char *bytes;
    if (width > sizeof bits) return take_bytes(machine, width, &bytes) && push_other(machine, WIDE_INTEGER);
    if (!take_number(machine, width, &bits)) return false;
    bool negative = is_signed && width > 0 && width < sizeof bits && bits >> (8 * width - 1);
    return push(machine, value_int((int64_t)(negative ? bits | UINT64_MAX << 8 * width : bits)));
}

static bool push_float(Machine *machine)
{
    uint64_t bits;
    double number;
    if (!take_number(machine, sizeof bits, &bits)) return false;
    bits = __builtin_bswap64(bits);
    memcpy(&number, &bits, sizeof number);
    return push(machine, value_float(number));
}

/* Bytes that follow their count, which takes `width` bytes itself. */
static bool take_counted(Machine *machine, size_t width, const char **bytes, uint64_t *length)
{
    return take_number(machine, width, length) && take_bytes(machine, *length, bytes);
}

static bool push_bytes(Machine *machine, size_t width)
{
    uint64_t length;
    const char *bytes = NULL;
    return take_counted(machine, width, &bytes, &length) && push_other(machine, "bytes");
}

static bool push_string(Machine *machine, size_t width)
{
    uint64_t length;
    const char *bytes = NULL;
    Value string;
    if (!take_counted(machine, width, &bytes, &length)) return false;
    if (utf8_valid_length(bytes, length) < length) return push_other(machine, "a string that is not valid UTF-8");
    return string_new(bytes, length, &string, machine->err) && unpickler_keep(machine->unpickler, string) &&
           push(machine, string);
}

typedef struct {
    const char *bytes;
    size_t length;
} Word;

static bool take_line(Machine *machine, Word *line)
{
    const char *end = memchr(machine->next, '\n', machine->end - machine->next);
    if (!end) return report_early_end(machine);
    *line = (Word){machine->next, end - machine->next};
    machine->next = end + 1;
    return true;
}

/* Protocol 1 writes bools and large integers as text. */
static bool push_decimal(Machine *machine)
{
    Word line;
    if (!take_line(machine, &line)) return false;
    if (line.length == 2 && line.bytes[0] == '0' && line.bytes[1] != 'L')
        return push(machine, value_bool(line.bytes[1] == '1'));
    /* The line break after the digits stops strtoll, but it would skip one before them. */
    if (line.length == 0 || line.bytes[0] < '-') return error_set(machine->err, "an integer is written wrongly");
    errno = 0;
    long long number = strtoll(line.bytes, NULL, 10);
    return errno == ERANGE ? push_other(machine, WIDE_INTEGER) : push(machine, value_int(number));
}

static bool push_global(Machine *machine, Word module, Word member)
{
    Error *err = machine->err;
    if (module.length + member.length > MAX_NAME_BYTES)
        return error_set(err, "the name of a class is over the limit of %d bytes", MAX_NAME_BYTES);
    Text dotted = {0};
    text_append(&dotted, module.bytes, module.length);
    text_putc(&dotted, '.');
    text_append(&dotted, member.bytes, member.length);
    Value name, global;
    bool ok = (utf8_valid_length(text_string(&dotted), dotted.length) == dotted.length ||
               error_set(err, "the name of a class is not valid UTF-8")) &&
              string_from_text(&dotted, &name, err) && unpickler_keep(machine->unpickler, name);
    text_free(&dotted);
    return ok && machine->dialect->global(machine->unpickler, name, &global) && push(machine, global);
}

static bool push_global_of_lines(Machine *machine)
{
    Word module, member;
    return take_line(machine, &module) && take_line(machine, &member) && push_global(machine, module, member);
}

static bool push_global_of_stack(Machine *machine)
{
    const Value *names = pop(machine, 2);
    if (!names) return false;
    if (names[0].kind != VALUE_STRING || names[1].kind != VALUE_STRING)
        return error_set(machine->err, "the name of a class is not a string");
    const String *module = names[0].string, *member = names[1].string;
    return push_global(machine, (Word){module->bytes, module->length}, (Word){member->bytes, member->length});
}

static bool push_container(Machine *machine, ValueKind kind, size_t count)
{
    const Value *items = pop(machine, count);
    Value container;
    return items && unpickler_container(machine->unpickler, kind, items, count, &container) && push(machine, container);
}

/* Moves the top `count` values into the container below them. */
static bool extend(Machine *machine, ValueKind kind, size_t count)
{
    const Value *values = pop(machine, count + 1);
    if (!values) return false;
    bool is_plain = values[0].kind == kind;
    if ((!is_plain && !machine->dialect->add_items) || (kind == VALUE_DICT && count % 2 != 0))
        return error_set(machine->err, "the pickle adds items to a value that cannot take them");
    machine->height++;
    if (is_plain) return unpickler_append(machine->unpickler, values[0].list, values + 1, count);
    return machine->dialect->add_items(machine->unpickler, values[0], kind, values + 1, count);
}

static bool set_state(Machine *machine)
{
    const Value *values = pop(machine, 2);
    if (!values) return false;
    machine->height++;
    return machine->dialect->set_state(machine->unpickler, values[0], values[1]);
}

/* Picklers number their memos in order: from 0, or in Python 2 from 1. */
static bool memo_put(Machine *machine, uint64_t index)
{
    const Value *top = pop(machine, 1);
    if (!top) return false;
    if (index > machine->memo_count && index > 1)
        return error_set(machine->err, "the pickle numbers its values out of order");
    if (!ARRAY_RESERVE(machine->memo, machine->memo_capacity, index + 1, machine->err)) return false;
    while (machine->memo_count <= index)
        machine->memo[machine->memo_count++] = value_none();
    machine->memo[index] = *top;
    machine->height++;
    return true;
}

static bool memo_get(Machine *machine, size_t width)
{
    uint64_t index;
    if (!take_number(machine, width, &index)) return false;
    if (index >= machine->memo_count) return error_set(machine->err, "the pickle refers to a value that it lacks");
    return push(machine, machine->memo[index]);
}

static bool push_persistent(Machine *machine)
{
    const Value *id = pop(machine, 1);
    Value made;
    return id && machine->dialect->persistent(machine->unpickler, *id, &made) && push(machine, made);
}

/* From the top `count` values: a callee or a class, its arguments, and more that nothing needs. */
static bool construct(Machine *machine, uint8_t opcode, size_t count)
{
    const Value *operands = pop(machine, count > 0 ? count : 1);
    if (!operands) return false;
    Value arguments = opcode == OBJ ? value_none() : operands[1], made;
    const Dialect *dialect = machine->dialect;
    return (opcode == REDUCE ? dialect->call : dialect->new_object)(machine->unpickler, operands[0], arguments,
                                                                    &made) &&
           push(machine, made);
}

static bool execute(Machine *machine, uint8_t opcode)
{
    uint64_t number;
    size_t count;
    switch (opcode) {
    case PROTO:
        if (!take_number(machine, 1, &number)) return false;
        return number <= NEWEST_PROTOCOL ||
               error_set(machine->err, "the pickle has the unknown protocol %d", (int)number);
    case FRAME:
        return take_number(machine, 8, &number);
    case POP:
        return pop(machine, 1) != NULL;
    case POP_MARK:
        return pop_mark(machine, &count) && pop(machine, count);
    case MARK:
        return push_mark(machine);
    case NONE:
        return push(machine, value_none());
    case NEWTRUE:
    case NEWFALSE:
        return push(machine, value_bool(opcode == NEWTRUE));
    case BININT1:
    case BININT2:
        return push_integer(machine, opcode == BININT1 ? 1 : 2, false);
    case BININT:
        return push_integer(machine, 4, true);
    case LONG1:
    case LONG4:
        return take_number(machine, opcode == LONG1 ? 1 : 4, &number) && push_integer(machine, number, true);
    case INT:
    case LONG:
        return push_decimal(machine);
    case BINFLOAT:
        return push_float(machine);
    case SHORT_BINUNICODE:
    case SHORT_BINSTRING:
        return push_string(machine, 1);
    case BINUNICODE:
    case BINSTRING:
        return push_string(machine, 4);
    case BINUNICODE8:
        return push_string(machine, 8);
    case SHORT_BINBYTES:
    case BINBYTES:
        return push_bytes(machine, opcode == BINBYTES ? 4 : 1);
    case BINBYTES8:
    case BYTEARRAY8:
        return push_bytes(machine, 8);
    case GLOBAL:
        return push_global_of_lines(machine);
    case STACK_GLOBAL:
        return push_global_of_stack(machine);
    case EMPTY_SET:
        return push_other(machine, "a set");
    case FROZENSET:
        return pop_mark(machine, &count) && pop(machine, count) && push_other(machine, "a set");
    case EMPTY_TUPLE:
        return push_container(machine, VALUE_TUPLE, 0);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return push_container(machine, VALUE_TUPLE, opcode - TUPLE1 + 1);
    case TUPLE:
        return pop_mark(machine, &count) && push_container(machine, VALUE_TUPLE, count);
    case EMPTY_LIST:
    case EMPTY_DICT:
        return push_container(machine, opcode == EMPTY_LIST ? VALUE_LIST : VALUE_DICT, 0);
    case APPEND:
        return extend(machine, VALUE_LIST, 1);
    case SETITEM:
        return extend(machine, VALUE_DICT, 2);
    case APPENDS:
    case ADDITEMS:
    case SETITEMS:
        return pop_mark(machine, &count) && extend(machine, opcode == SETITEMS ? VALUE_DICT : VALUE_LIST, count);
    case BINPUT:
    case LONG_BINPUT:
        return take_number(machine, opcode == BINPUT ? 1 : 4, &number) && memo_put(machine, number);
    case MEMOIZE:
        return memo_put(machine, machine->memo_count);
    case BINGET:
    case LONG_BINGET:
        return memo_get(machine, opcode == BINGET ? 1 : 4);
    case BUILD:
        return set_state(machine);
    case BINPERSID:
        return push_persistent(machine);
    case NEWOBJ:
    case NEWOBJ_EX:
    case REDUCE:
        return construct(machine, opcode, opcode == NEWOBJ_EX ? 3 : 2);
    case OBJ:
        return pop_mark(machine, &count) && construct(machine, opcode, count);
    case DICT:
    case PUT:
        return error_set(machine->err, "the pickle is damaged, or has protocol 0, which PyTorch cannot load either");
    default:
        return error_set(machine->err, "the pickle has the opcode 0x%02X, which PyTorch does not write", opcode);
    }
}

static bool run(Machine *machine)
{
    size_t limit = machine->dialect->max_opcodes;
    for (uint64_t opcode, done = 0; take_number(machine, 1, &opcode); done++) {
        if (done == limit) return error_set(machine->err, "the pickle is over the limit of %zu opcodes", limit);
        if (opcode == STOP) {
            const Value *top = pop(machine, 1);
            if (top) machine->unpickler->pickle->root = *top;
            return top != NULL;
        }
        if (!execute(machine, (uint8_t)opcode)) break;
    }
    return false;
}

bool unpickle(Unpickler *unpickler, const Dialect *dialect, const char *bytes, size_t size)
{
    Pickle *pickle = unpickler->pickle;
    Error *err = unpickler->err;
    *pickle = (Pickle){0};
    Machine machine = {.unpickler = unpickler, .dialect = dialect, .next = bytes, .end = bytes + size, .err = err};
    bool ok = list_new(NULL, VALUE_LIST, 0, &pickle->made, err) &&
              ARRAY_RESERVE(machine.stack, machine.stack_capacity, 1, err) &&
              unpickler_container(unpickler, VALUE_DICT, NULL, 0, &pickle->storages) && run(&machine);
    pickle->size = machine.next - bytes;
    mem_free(machine.stack);
    mem_free(machine.memo);
    mem_free(machine.marks);
    return ok;
}

void pickle_free(Pickle *pickle)
{
    for (size_t i = 0; pickle->made.kind == VALUE_LIST && i < pickle->made.list->count; i++) {
        Value value = pickle->made.list->items[i];
        while (value.kind >= VALUE_TUPLE && value.list->count > 0)
            value_release(value.list->items[--value.list->count]);
    }
    value_release(pickle->made);
    *pickle = (Pickle){0};
}
