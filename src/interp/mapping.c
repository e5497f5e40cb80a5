#include "interp/mapping.h"

#include "grad/tape.h"

Rows *mapping_begin(Context *ctx, const bool *mapped, Value *args, int count, Error *err)
{
    Rows *rows = rows_new(ctx, args[0], err);
    if (!rows || !rows_enter(ctx, rows, err)) {
        rows_release(rows);
        return NULL;
    }
    for (int lane = 0; lane < ctx->active->count; lane++)
        ctx->examples[ctx->active->examples[lane]].draws = DRAWS_FORBIDDEN;
    /* The rows read attributes and constants as they do an argument that is not mapped. */
    rows->parents_slots = ctx->slots;
    ctx->slots = value_none();
    bool ok = rows_carry_in(ctx, rows, rows->parents_slots, tape_share, &ctx->slots, err);
    for (int i = 0; ok && i < count; i++) {
        Value seen;
        ok = rows_carry_in(ctx, rows, args[i], mapped[i] ? tape_spread : tape_share, &seen, err);
        if (!ok) break;
        value_release(args[i]);
        args[i] = seen;
    }
    arena_reset(&ctx->scratch);
    if (ok) return rows;
    Error ignored;
    mapping_leave(ctx, rows, &ignored);
    return NULL;
}

bool mapping_leave(Context *ctx, Rows *rows, Error *err)
{
    value_release(ctx->slots);
    ctx->slots = rows->parents_slots;
    bool ok = rows_leave(ctx, rows, err);
    ctx->failed_count = 0;
    rows_release(rows);
    return ok;
}

bool mapping_end(Context *ctx, Rows *rows, Value *result, Error *err)
{
    Value stacked = value_none();
    bool ok = mapping_leave(ctx, rows_retain(rows), err) &&
              (!ctx->active || rows_carry_out(ctx, rows, *result, tape_stack, &stacked, err));
    arena_reset(&ctx->scratch);
    value_release(*result);
    *result = stacked;
    rows_release(rows);
    return ok;
}
