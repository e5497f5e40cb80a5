/* The commands that run no script: check, batch --emit, ops and devices. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/line_guard.h"
#include "cli/report.h"
#include "cli/session.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "model/program.h"
#include "schedule/example_file.h"

static int conclude(bool ok, Text *text, const Error *err)
{
    if (ok) return print_and_free(text);
    text_free(text);
    return report_error(err, EXIT_REFUSED);
}

static void end_line(Text *text)
{
    if (text->length > 0 && text->data[text->length - 1] != '\n') text_putc(text, '\n');
}

/* The code may be right, and only the guess at its arguments wrong. */
static void note_assumed_tensors(const Arguments *arguments)
{
    for (int i = 0; i < arguments->entry->param_count; i++) {
        const Parameter *parameter = &arguments->entry->params[i];
        if (!parameter_is_open(parameter) || parameter->default_value || arguments->shared[i].given) continue;
        fprintf(stderr,
                "tsi: note: '%s' has no annotation, and was taken for a Tensor; %s=VALUE gives it another type\n",
                parameter->name, parameter->name);
    }
}

int command_check(const Options *options)
{
    Session session;
    Text text = {0};
    Error err;
    bool ok = session_load(&session, options, &err);
    bool saved = session.model.tree != NULL;
    /* An archive is described as a whole, so it needs an entry only for arguments to be checked against. */
    if (ok && (!saved || options->operands.count > 1 || options->inputs.count > 0)) ok = session_bind(&session, &err);
    bool has_failed_for_types = ok && !saved && !session_choose(&session, &err);
    ok = ok && !has_failed_for_types;
    if (ok && saved) ok = model_describe(&session.model, options->entry, &text, &err);
    if (ok && !saved) function_write_signature(session.arguments->entry, &text);
    end_line(&text);
    int status = conclude(ok, &text, &err);
    if (has_failed_for_types) note_assumed_tensors(&session.binder.declared);
    session_close(&session);
    return status;
}

static bool vary_named(const Function *entry, const Words *lists, Role *roles, Error *err)
{
    for (size_t i = 0; i < lists->count; i++) {
        for (const char *name = lists->items[i]; *(name += strspn(name, ", "));) {
            size_t length = strcspn(name, ", ");
            int position = parameter_position(entry, name, length, err);
            if (position < 0) return false;
            roles[position] = ROLE_VARYING;
            name += length;
        }
    }
    return true;
}

/* What the program is compiled for. */
typedef struct {
    Arena arena;
    Role *roles;
    const ParameterFacts *facts;
} Specialization;

static bool describe_arguments(const Session *session, const Argument *own, Specialization *wanted, Error *err)
{
    wanted->facts = argument_facts_new(&wanted->arena, session->arguments, own, 0, NULL, err);
    return wanted->facts != NULL;
}

/* It also chooses the function. */
static bool vary_as_first_example(Session *session, Specialization *wanted, Error *err)
{
    const Arguments *arguments = session->arguments;
    ExampleFile file;
    LineGuard guard = {0};
    Task task = {0};
    bool opened = example_file_open(&file, session->options->examples, &session->binder, err) &&
                  line_guard_init(&guard, &file, session->options, &session->destinations, err);
    ReadStatus status = opened ? example_file_read(&file, NULL, &task, err) : READ_FAILED;
    if (status == READ_ITEM) line_guard_decode(&guard, &file, &task);
    if (task.is_deferred) line_guard_decode(&guard, &file, &task);
    if (task.failure) *err = *task.failure;
    if (task.arguments) session->arguments = task.arguments;
    bool ok = status != READ_FAILED && (status == READ_END || task.own) && !(task.failure && task.is_deferred) &&
              destinations_check(&session->destinations, err) && (task.arguments || session_choose(session, err)) &&
              describe_arguments(session, task.failure ? NULL : task.own, wanted, err);
    for (int i = 0; task.own && i < arguments->entry->param_count; i++) {
        if (task.own[i].given) wanted->roles[i] = ROLE_VARYING;
    }
    task_destroy(&task, arguments->entry->param_count);
    line_guard_free(&guard);
    example_file_close(&file);
    return ok;
}

static bool specialize(Session *session, Specialization *wanted, Error *err)
{
    const Options *options = session->options;
    const Function *entry = session->arguments->entry;
    Role *roles = wanted->roles = arena_raw(&wanted->arena, entry->param_count, sizeof *roles, err);
    if (!roles) return false;
    Role unbound = options->varying.count > 0 || options->examples ? ROLE_SHARED : ROLE_VARYING;
    for (int i = 0; i < entry->param_count; i++) {
        roles[i] = entry->params[i].default_value ? ROLE_DEFAULT : unbound;
        if (session->arguments->shared[i].given) roles[i] = ROLE_SHARED;
    }
    if (options->examples && options->varying.count == 0) return vary_as_first_example(session, wanted, err);
    return vary_named(entry, &options->varying, roles, err) && session_choose(session, err) &&
           describe_arguments(session, NULL, wanted, err);
}

int command_emit(const Options *options)
{
    Session session;
    Specialization wanted = {0};
    Text text = {0};
    Error err;
    bool ok = session_open(&session, options, &err) && specialize(&session, &wanted, &err);
    TransformOptions transform = runner_transform_options(&options->runner);
    transform.facts = wanted.facts;
    transform.dump_after = options->after;
    ok = ok && program_emit(session.arguments->entry, wanted.roles, transform, &text, &err);
    int status = conclude(ok, &text, &err);
    arena_free(&wanted.arena);
    session_close(&session);
    return status;
}

static bool name_holds_any(const char *schema, const Words *words)
{
    size_t name_length = strcspn(schema, "(\n");
    for (size_t i = 0; i < words->count; i++) {
        if (memmem(schema, name_length, words->items[i], strlen(words->items[i]))) return true;
    }
    return words->count == 0;
}

int command_ops(const Options *options)
{
    Text all = {0}, chosen = {0};
    Error err;
    bool ok = module_list_operators(&all, &err);
    for (size_t start = 0, length; ok && start < all.length; start += length + 1) {
        length = strcspn(all.data + start, "\n");
        if (!name_holds_any(all.data + start, &options->operands)) continue;
        text_append(&chosen, all.data + start, length);
        text_putc(&chosen, '\n');
    }
    text_free(&all);
    return conclude(ok, &chosen, &err);
}

int command_devices(const Options *options)
{
    Text text = {0};
    Error err;
    Backend *cpu = cpu_backend_new(1, &err);
    if (cpu) {
        text_printf(&text, "cpu     %d threads, %s kernels\n", options->runner.threads, cpu->kernels);
        cpu->destroy(cpu);
        cuda_write_devices(&text);
        end_line(&text);
    }
    return conclude(cpu != NULL, &text, &err);
}
