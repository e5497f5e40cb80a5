/* attributes.h: the attributes of a model's modules, parameters and buffers among them, by dotted names. */
#pragma once

#include "model/model.h"

bool model_attribute_names(Model *model, Text *names, Error *err); /* Each with a NUL after it. */

/* These two are for before any entry is compiled. The value is a host value of that type. The model retains it. */
const Type *model_attribute_type(Model *model, const char *name, Error *err);
bool model_set_attribute(Model *model, const char *name, Value value, Error *err);

/* Entries that read an attribute, and that give it their parameter `value` for the rest of a state's life.
 * They borrow the name. */
const Function *model_getter(Model *model, const char *name, Error *err);
const Function *model_setter(Model *model, const char *name, Error *err);
/* It advances when a setter is compiled for an attribute that earlier entries took for a constant. */
int model_generation(const Model *model);

/* As it was loaded. Gives a host value, which the caller releases even after a failure. */
bool model_read_attribute(Model *model, const char *name, Value *value, Error *err);
