/* One pass over the elements that will be shown chooses a notation and a width for all; a second writes them. */
#include "runtime/value/format_tensor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum {
    LINE_WIDTH = 80,
    SUMMARY_THRESHOLD = 1000, /* With more elements, */
    EDGE_ITEMS = 3,           /* only this many are shown at each end of a dimension. */
    MAX_SHOWN = 1 << 24,      /* Many short dimensions escape the summary. */
    PREFIX_WIDTH = sizeof "tensor(" - 1,
    ELEMENT_SIZE = 32,
};

typedef enum { NOTATION_WHOLE, NOTATION_FIXED, NOTATION_SCIENTIFIC } Notation;

typedef struct Printer {
    DType dtype;
    Layout layout;
    const char *data;
    bool summarised;
    Notation notation;
    int width;
    double least, greatest;          /* Of the magnitudes that are finite and not 0. */
    const struct Printer *imaginary; /* For those parts, if this is for the real parts of complex elements. */
} Printer;

static bool is_cut(const Printer *printer, int dim)
{
    return printer->summarised && printer->layout.size[dim] > 2 * EDGE_ITEMS;
}

static int64_t shown_count(const Printer *printer, int dim)
{
    return is_cut(printer, dim) ? 2 * EDGE_ITEMS : printer->layout.size[dim];
}

/* Bytes from the start of a dimension to its shown item at `position`. */
static int64_t shown_offset(const Printer *printer, int dim, int64_t position)
{
    if (is_cut(printer, dim) && position >= EDGE_ITEMS) position += printer->layout.size[dim] - 2 * EDGE_ITEMS;
    return position * printer->layout.stride[dim] * (int64_t)dtype_size(printer->dtype);
}

typedef void (*Visit)(Printer *printer, const char *element);

static void visit_shown(Printer *printer, int dim, const char *data, Visit visit)
{
    if (dim == printer->layout.rank) {
        visit(printer, data);
        return;
    }
    for (int64_t i = 0; i < shown_count(printer, dim); i++)
        visit_shown(printer, dim + 1, data + shown_offset(printer, dim, i), visit);
}

static int element_text(const Printer *printer, const char *element, char text[static ELEMENT_SIZE])
{
    if (!dtype_is_float(printer->dtype)) {
        long long integer = element_load_int(printer->dtype, element);
        if (printer->dtype == DTYPE_BOOL) return snprintf(text, ELEMENT_SIZE, "%s", integer ? "True" : "False");
        if (printer->dtype == DTYPE_UINT64) return snprintf(text, ELEMENT_SIZE, "%llu", (unsigned long long)integer);
        return snprintf(text, ELEMENT_SIZE, "%lld", integer);
    }
    double number = element_load_float(printer->dtype, element);
    if (isnan(number)) return snprintf(text, ELEMENT_SIZE, "nan");
    if (printer->notation == NOTATION_SCIENTIFIC) return snprintf(text, ELEMENT_SIZE, "%.4e", number);
    return snprintf(text, ELEMENT_SIZE, "%#.*f", printer->notation == NOTATION_FIXED ? 4 : 0, number);
}

/* Zeros, infinities and NaN have no say in the notation or the width. */
static bool has_say(double number)
{
    return isfinite(number) && number != 0;
}

static void note_range(Printer *printer, const char *element)
{
    double magnitude = fabs(element_load_float(printer->dtype, element));
    if (!has_say(magnitude)) return;
    printer->least = fmin(printer->least, magnitude);
    printer->greatest = fmax(printer->greatest, magnitude);
    if (magnitude != ceil(magnitude)) printer->notation = NOTATION_FIXED;
}

static void note_width(Printer *printer, const char *element)
{
    char text[ELEMENT_SIZE];
    if (dtype_is_float(printer->dtype) && !has_say(element_load_float(printer->dtype, element))) return;
    printer->width = (int)max_i64(printer->width, element_text(printer, element, text));
}

static void choose_style(Printer *printer)
{
    printer->notation = NOTATION_WHOLE;
    printer->width = 1;
    printer->least = INFINITY;
    printer->greatest = 0;
    if (dtype_is_float(printer->dtype)) visit_shown(printer, 0, printer->data, note_range);
    if (printer->greatest / printer->least > 1000 || printer->greatest > 1e8 || printer->least < 1e-4) {
        printer->notation = NOTATION_SCIENTIFIC;
    }
    visit_shown(printer, 0, printer->data, note_width);
}

/* Before the item at `position` of a dimension. Rows wrap; each higher dimension adds a blank line. */
static void write_separator(const Printer *printer, int dim, int64_t position, Text *out)
{
    if (position == 0) return;
    int indent = PREFIX_WIDTH + dim, inner_dims = printer->layout.rank - 1 - dim;
    int width = printer->width + (printer->imaginary ? printer->imaginary->width + 1 : 0);
    int64_t per_line = max_i64(1, (LINE_WIDTH - indent) / (width + 2));
    if (inner_dims == 0 && position % per_line != 0) {
        text_puts(out, ", ");
        return;
    }
    text_putc(out, ',');
    text_repeat(out, '\n', max_i64(inner_dims, 1));
    text_repeat(out, ' ', indent + 1);
}

static void write_elements(const Printer *printer, int dim, const char *data, Text *out)
{
    if (dim == printer->layout.rank) {
        char text[ELEMENT_SIZE];
        element_text(printer, data, text);
        text_printf(out, "%*s", printer->width, text);
        if (!printer->imaginary) return;
        element_text(printer->imaginary, data + dtype_size(printer->dtype), text);
        text_printf(out, "%s%sj", text[0] == '-' ? "" : "+", text);
        return;
    }
    text_putc(out, '[');
    for (int64_t i = 0, position = 0; i < shown_count(printer, dim); i++) {
        if (is_cut(printer, dim) && i == EDGE_ITEMS) {
            write_separator(printer, dim, position++, out);
            text_puts(out, dim == printer->layout.rank - 1 ? " ..." : "...");
        }
        write_separator(printer, dim, position++, out);
        write_elements(printer, dim + 1, data + shown_offset(printer, dim, i), out);
    }
    text_putc(out, ']');
}

/* Each part has a style of its own. */
static void write_complex_elements(Printer real, Text *out)
{
    real.dtype = dtype_of_parts(real.dtype);
    for (int dim = 0; dim < real.layout.rank; dim++)
        real.layout.stride[dim] *= 2;
    Printer imaginary = real;
    imaginary.data += dtype_size(real.dtype);
    choose_style(&real);
    choose_style(&imaginary);
    real.imaginary = &imaginary;
    write_elements(&real, 0, real.data, out);
}

static bool write_data(Context *ctx, const Tensor *tensor, Text *out, Error *err)
{
    Printer printer = {.dtype = tensor->dtype};
    Tensor *copy = NULL;
    int example = current_example(ctx);
    if (!tensor_check_stored(tensor, example, err)) return false;
    /* Host memory is read where it lies, since a summary needs little of it. */
    if (tensor->device != DEVICE_CPU || tensor->negated) {
        tensor = copy = tensor_to_host(ctx, tensor, example, err);
        if (!copy) return false;
        example = ALL_EXAMPLES;
    }
    tensor_layout(tensor, example, &printer.layout);
    printer.data = tensor_data(tensor, example);
    printer.summarised = layout_numel(&printer.layout) > SUMMARY_THRESHOLD;
    int64_t shown = 1;
    for (int dim = 0; dim < tensor->rank; dim++)
        shown *= shown_count(&printer, dim);
    if (shown <= MAX_SHOWN && dtype_is_complex(tensor->dtype)) {
        write_complex_elements(printer, out);
    } else if (shown <= MAX_SHOWN) {
        choose_style(&printer);
        write_elements(&printer, 0, printer.data, out);
    }
    tensor_release(copy);
    return shown <= MAX_SHOWN || error_set(err, "cannot print more than %d elements of a tensor", MAX_SHOWN);
}

typedef struct {
    Text *out;
    size_t column;
    Text next;
} Suffixes;

/* Writes and clears `next`, on a new line if it would not fit. */
static void write_suffix(Suffixes *suffixes)
{
    size_t length = suffixes->next.length;
    bool wraps = suffixes->column + length + 2 > LINE_WIDTH;
    text_printf(suffixes->out, ",%s%*s%s", wraps ? "\n" : "", wraps ? PREFIX_WIDTH : 1, "",
                text_string(&suffixes->next));
    suffixes->column = (wraps ? PREFIX_WIDTH : suffixes->column + 2) + length;
    suffixes->out->failed |= suffixes->next.failed;
    text_clear(&suffixes->next);
}

/* The dtype is left out if torch.tensor would infer it from the text, and the device if it is the default one. */
static void write_suffixes(const Context *ctx, const Tensor *tensor, const Layout *layout, Suffixes *suffixes)
{
    bool is_empty = layout_numel(layout) == 0;
    if (tensor->device != DEVICE_CPU && !(ctx && ctx->backend && ctx->backend->device == tensor->device)) {
        text_printf(&suffixes->next, "device='cuda:%d'", tensor->device);
        write_suffix(suffixes);
    }
    if (is_empty && layout->rank != 1) {
        for (int dim = 0; dim < layout->rank; dim++)
            text_printf(&suffixes->next, "%s%lld", dim == 0 ? "size=(" : ", ", (long long)layout->size[dim]);
        text_putc(&suffixes->next, ')');
        write_suffix(suffixes);
    }
    bool is_inferred =
        !is_empty && (tensor->dtype == DTYPE_INT64 || tensor->dtype == DTYPE_BOOL || tensor->dtype == DTYPE_COMPLEX64);
    if (tensor->dtype != DTYPE_FLOAT32 && !is_inferred) {
        text_printf(&suffixes->next, "dtype=torch.%s", dtype_name(tensor->dtype));
        write_suffix(suffixes);
    }
}

static bool write_component(Context *ctx, const Tensor *nested, int64_t index, Text *out, Error *err)
{
    Layout layout;
    nested_layout(nested, current_example(ctx), index, &layout);
    Tensor *view = tensor_new(ctx, tensor_storage(nested, current_example(ctx)), nested->dtype, &layout, err);
    Text text = {0};
    bool ok = view && format_tensor(ctx, view, &text, err);
    for (size_t i = 0; ok && i < text.length; i++) {
        if (i == 0 || text.data[i - 1] == '\n') text_puts(out, "  ");
        text_putc(out, text.data[i]);
    }
    out->failed |= text.failed;
    text_free(&text);
    tensor_release(view);
    return ok;
}

static bool write_nested(Context *ctx, const Tensor *nested, Text *out, Error *err)
{
    text_puts(out, "nested_tensor([\n");
    for (int64_t i = 0; i < nested_count(nested, current_example(ctx)); i++) {
        if (i > 0) text_puts(out, ",\n");
        if (!write_component(ctx, nested, i, out, err)) return false;
    }
    text_puts(out, "\n])");
    return true;
}

bool format_tensor(Context *ctx, const Tensor *tensor, Text *out, Error *err)
{
    if (tensor->components) return write_nested(ctx, tensor, out, err);
    Layout layout;
    tensor_layout(tensor, current_example(ctx), &layout);
    size_t start = out->length;
    text_puts(out, "tensor(");
    if (layout_numel(&layout) == 0) {
        text_puts(out, "[]");
    } else if (!write_data(ctx, tensor, out, err)) {
        return false;
    }
    size_t line_start = out->length;
    while (line_start > start && out->data[line_start - 1] != '\n')
        line_start--;
    /* PyTorch counts the last line as two characters longer than it is. */
    Suffixes suffixes = {.out = out, .column = out->length - line_start + 2};
    write_suffixes(ctx, tensor, &layout, &suffixes);
    text_free(&suffixes.next);
    text_putc(out, ')');
    return true;
}
