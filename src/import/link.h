/* link.h: one set of slots for a program that calls into several models. */
#pragma once

#include "ir/ir.h"
#include "runtime/module_slots.h"

/* Gives a copy of the program that reads only `slots`, to which the other models' are appended. Those stay as they are.
 * Sets `*changeable` to the name of an attribute of theirs that is more than a tensor to write to, if it meets one. */
Function *link_slots(Arena *arena, const Function *entry, ModuleSlots *slots, const char **changeable, Error *err);
