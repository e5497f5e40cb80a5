/* A module is a file of the library, a file beside the model or in its package, or a family of tsi's operators. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "import/python/evaluator.h"
#include "io/lines.h"
#include "ops/prelude_files.h"

static Object *module_new(Evaluator *e, const char *name, const char *file)
{
    Object *module = object_named(e, OBJECT_MODULE, name);
    if (!module || !names_put(&e->heap.arena, &e->modules, name, module, e->err)) return NULL;
    module->file = file;
    return module;
}

static bool is_of_kind(const char *path, mode_t kind)
{
    struct stat status;
    return path && stat(path, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

/* The folders around the model that have an __init__.py. The model is also known by its name within them. */
static bool find_package(Evaluator *e, Object *model)
{
    char path[PATH_MAX];
    if (!realpath(e->folder[0] ? e->folder : ".", path)) return true;
    while (path[0] && is_of_kind(names_format(e->arena, e->err, "%s/__init__.py", path), S_IFREG)) {
        char *slash = strrchr(path, '/');
        if (strchr(slash, '.')) break;
        *slash = '\0';
        e->package = names_format(e->arena, e->err, "%s.%s", slash + 1, e->package ? e->package : "");
        e->package_parent = names_format(e->arena, e->err, "%s/", path);
        if (!e->package || !e->package_parent) return false;
    }
    if (!e->package) return true;
    const char *name = names_format(e->arena, e->err, "%s%s", e->package, model->name);
    return name && names_put(&e->heap.arena, &e->modules, name, model, e->err);
}

/* Whether a dotted name starts at the outermost package of the model. */
static bool is_in_package(const Evaluator *e, const char *name)
{
    size_t length = strcspn(name, ".");
    return e->package && strncmp(e->package, name, length) == 0 && e->package[length] == '.';
}

Object *run_module(Evaluator *e, const char *name, const Source *source, const Ast *wanted)
{
    if (!parse_check_source(source, e->err)) return NULL;
    Ast *body = parse(e->arena, (Span){source, 0, (uint32_t)source->length}, GOAL_STATEMENTS, NULL, e->err);
    /* TorchScript takes private names as they are written. */
    if (!source->is_prelude && !e->is_script && !rename_private(e, body, "")) return NULL;
    Object *module = body ? module_new(e, name, source->is_prelude ? NULL : source->name) : NULL;
    Frame *frame = module ? frame_new(e, NULL) : NULL;
    if (!frame || (wanted && !find_package(e, module))) return NULL;
    if (wanted) e->model_syntax = body;
    frame->module = module;
    frame->locals->born = 0;
    module->attributes = frame->locals;
    if (!e->builtins) e->builtins = frame->locals;
    /* A module is loaded once, even if a method is the first to import it. */
    bool was_loading = e->is_loading;
    e->is_loading = true;
    e->frame = frame;
    bool ok = namespace_set(e, frame->locals, "__name__", object_string(e, name)) &&
              (source->is_prelude ? execute(e, body) : execute_needed(e, body, wanted));
    e->frame = frame->caller;
    e->is_loading = was_loading;
    return ok ? module : NULL;
}

const Ast *parse_expression(Evaluator *e, const char *name, const char *text)
{
    Source *source = arena_raw(e->arena, 1, sizeof *source, e->err);
    text = source ? arena_string(e->arena, text, strlen(text), e->err) : NULL;
    if (!text) return NULL;
    *source = (Source){.name = name, .text = text, .length = strlen(text)};
    if (!parse_check_source(source, e->err)) return NULL;
    return parse(e->arena, (Span){source, 0, (uint32_t)source->length}, GOAL_EXPRESSION, NULL, e->err);
}

/* A package of the library needs no file of its own. */
static bool find_in_library(Evaluator *e, const char *name, Object **module)
{
    bool is_package = false;
    for (Source file = {0}; prelude_next(&file);) {
        const char *rest = names_after(file.name, "prelude/python/");
        rest = rest ? names_after(rest, name) : NULL;
        is_package |= rest && rest[0] == '.';
        if (!names_equal(rest, ".py")) continue;
        Source *source = arena_raw(e->arena, 1, sizeof *source, e->err);
        if (!source) return false;
        *source = file;
        return (*module = run_module(e, name, source, NULL));
    }
    return !is_package || (*module = module_new(e, name, NULL));
}

static Object *run_file(Evaluator *e, const char *name, const char *path)
{
    Storage *file = file_load(path, e->guard, e->err);
    if (!file) return NULL;
    size_t mark = byte_order_mark_length(file->data, file->size), length = file->size - mark;
    Source *source = arena_raw(e->arena, 1, sizeof *source, e->err);
    const char *text = source ? arena_string(e->arena, file->data + mark, length, e->err) : NULL;
    storage_release(file);
    if (!text) return NULL;
    *source = (Source){.name = path, .text = text, .length = length};
    return run_module(e, name, source, NULL);
}

/* The module `name`, which is `rest` within the folder. */
static bool find_in_folder(Evaluator *e, const char *name, const char *folder, const char *rest, Object **module)
{
    char *stem = (char *)names_format(e->arena, e->err, "%s%s", folder, rest);
    if (!stem) return false;
    for (char *dot = stem + strlen(folder); (dot = strchr(dot, '.'));)
        *dot = '/';
    const char *package = names_format(e->arena, e->err, "%s/__init__.py", stem);
    const char *file = names_format(e->arena, e->err, "%s.py", stem);
    if (is_of_kind(package, S_IFREG)) return (*module = run_file(e, name, package));
    if (is_of_kind(file, S_IFREG)) return (*module = run_file(e, name, file));
    return !is_of_kind(stem, S_IFDIR) || (*module = module_new(e, name, package));
}

/* The __init__.py of a package that holds the model does not run: it tends to import the model, and all else. */
static bool find_users_module(Evaluator *e, const char *name, Object **module)
{
    if (!find_in_folder(e, name, e->folder, name, module)) return false;
    if (*module || !is_in_package(e, name)) return true;
    const char *inner = names_after(e->package, name), *rest = names_after(name, e->package);
    if (inner && inner[0] == '.') return (*module = module_new(e, name, e->package_parent));
    return find_in_folder(e, name, rest ? e->folder : e->package_parent, rest ? rest : name, module);
}

static bool find_module(Evaluator *e, const char *name, bool may_be_users, Object **module)
{
    /* Each use of an operator, such as F.linear, asks whether it is a module, and a search reads the whole library. */
    static const Object not_in_library;
    if (!name) return false;
    Object *found = names_find(&e->modules, name);
    *module = found == &not_in_library ? NULL : found;
    /* The library has only a part of a package such as torchvision, and the model may be another. */
    bool holds_model = !strchr(name, '.') && is_in_package(e, name) && !names_equal(name, "torch");
    if (!found && !holds_model && !find_in_library(e, name, module)) return false;
    if (!found && !*module && !names_put(&e->heap.arena, &e->modules, name, (void *)&not_in_library, e->err))
        return false;
    return *module || !may_be_users || find_users_module(e, name, module);
}

bool find_submodule(Evaluator *e, const Object *package, const char *name, Object **result)
{
    const char *full = names_format(e->arena, e->err, "%s%s%s", package->name, package->name[0] ? "." : "", name);
    return find_module(e, full, package->file, result);
}

Object *import_module(Evaluator *e, const char *name)
{
    const char *dot = name ? strrchr(name, '.') : NULL;
    Object *module = NULL, *package = dot ? import_module(e, arena_string(e->arena, name, dot - name, e->err)) : NULL;
    if (!name || (dot && !package)) return NULL;
    if (!name[0]) return names_find(&e->modules, name) ? names_find(&e->modules, name) : module_new(e, name, e->folder);
    if (!find_module(e, name, !package || (package->kind == OBJECT_MODULE && package->file), &module)) return NULL;
    if (!module && package && !find_attribute(e, package, dot + 1, &module)) return NULL;
    return module ? module
                  : raise_error(e, "ModuleNotFoundError", "there is no module '%s' beside the model or in tsi", name);
}

/* What `from ..a import` names. */
static const char *relative_name(Evaluator *e, const Ast *origin)
{
    const Object *module = e->frame->module;
    const char *file = strrchr(module->file, '/'), *text = origin->span.source->text + origin->span.start;
    bool is_package = names_equal(file ? file + 1 : module->file, "__init__.py");
    bool is_whole = !e->package || (is_in_package(e, module->name) && strchr(module->name, '.'));
    const char *name = is_whole ? module->name : names_format(e->arena, e->err, "%s%s", e->package, module->name);
    if (!name) return NULL;
    size_t length = strlen(name);
    for (size_t level = is_package; level < strspn(text, "."); level++) {
        const char *dot = memrchr(name, '.', length);
        if (length == 0 || (e->package && !dot))
            return raise_error(e, "ImportError", "this relative import leaves the model's package");
        length = dot ? (size_t)(dot - name) : 0;
    }
    const char *rest = origin->value ? origin->value->text : "";
    return names_format(e->arena, e->err, "%.*s%s%s", (int)length, name, length > 0 && rest[0] ? "." : "", rest);
}

/* In the library, `from a import *` only notes the name. A model then loads no more of torch.nn than it uses. */
static bool defer_star(Evaluator *e, const char *origin)
{
    Namespace *locals = e->frame->locals;
    if (!namespace_find(locals, "_stars") && !namespace_set(e, locals, "_stars", container_new(e, false))) return false;
    return list_append(e, namespace_find(locals, "_stars")->value, object_string(e, origin));
}

static int count_stars(const Object *module)
{
    const Slot *stars = module->file ? NULL : namespace_find(module->attributes, "_stars");
    return stars ? stars->value->contents.value->count : 0;
}

static Object *import_star(Evaluator *e, const Object *module, int index)
{
    const Object *names = namespace_find(module->attributes, "_stars")->value->contents.value;
    return import_module(e, object_text(e, item_of(names, index)));
}

bool find_starred(Evaluator *e, const Object *module, const char *name, Object **result)
{
    for (int i = 0; !*result && name[0] != '_' && i < count_stars(module); i++) {
        const Object *origin = import_star(e, module, i);
        if (!origin) return false;
        const Slot *slot = namespace_find(origin->attributes, name);
        if (slot) return (*result = slot_read(e, slot));
        if (!find_starred(e, origin, name, result)) return false;
    }
    return true;
}

static bool copy_public_names(Evaluator *e, const Object *module)
{
    for (int i = 0; i < count_stars(module); i++) {
        const Object *origin = import_star(e, module, i);
        if (!origin || !copy_public_names(e, origin)) return false;
    }
    const Namespace *names = module->attributes;
    for (size_t i = 0; names && i < names->count; i++) {
        const Slot *slot = names->slots[i];
        if (slot->value && slot->name[0] != '_' && !namespace_set(e, e->frame->locals, slot->name, slot->value))
            return false;
    }
    return true;
}

/* Operators are found only when they are named. */
static bool import_all(Evaluator *e, Object *module)
{
    bool is_users = module->kind == OBJECT_MODULE && module->file;
    return copy_public_names(e, module) && (is_users || namespace_set(e, e->frame->locals, "*", module));
}

/* `import a.b as c` reads the attribute, which `a` may have bound to something else than the module. */
static Object *aliased(Evaluator *e, Object *module, const char *name)
{
    const char *dot = strrchr(name, '.');
    if (!dot) return module;
    const Object *package = import_module(e, arena_string(e->arena, name, dot - name, e->err));
    if (!package) return NULL;
    const Slot *slot = namespace_find(package->attributes, dot + 1);
    return slot ? slot->value : module;
}

static bool import_plainly(Evaluator *e, const Ast *alias)
{
    Object *module = import_module(e, alias->text);
    if (!module) return false;
    if (alias->target) return (module = aliased(e, module, alias->text)) && assign(e, alias->target, module);
    const char *top = arena_string(e->arena, alias->text, strcspn(alias->text, "."), e->err);
    return namespace_set(e, e->frame->locals, top, import_module(e, top));
}

/* A name that is missing matters only if it is used. */
static bool import_name(Evaluator *e, Object *module, const Ast *alias)
{
    Object *value;
    const Slot *slot = namespace_find(module->attributes, alias->text);
    if (!slot && !find_attribute(e, module, alias->text, &value)) return false;
    if (slot) value = slot->value;
    const char *why =
        value ? NULL : names_format(e->arena, e->err, "'%s.%s' is unknown or not supported", module->name, alias->text);
    if (!value && e->try_depth > 0) return raise_error(e, "ImportError", "%s", why ? why : "");
    if (!value) value = object_unusable(e, alias->span, why);
    return namespace_set(e, e->frame->locals, alias->target ? alias->target->text : alias->text, value);
}

bool execute_import(Evaluator *e, const Ast *statement)
{
    if (names_equal(statement->text, "__future__")) return true;
    if (statement->text && statement->count == 0 && !e->frame->module->file) return defer_star(e, statement->text);
    Object *module = NULL;
    if (statement->text) {
        module = import_module(e, statement->text[0] == '.' ? relative_name(e, statement->value) : statement->text);
        if (!module) return false;
        if (statement->count == 0) return import_all(e, module);
    }
    for (int i = 0; i < statement->count; i++) {
        if (!(module ? import_name(e, module, statement->items[i]) : import_plainly(e, statement->items[i])))
            return false;
    }
    return true;
}
