/* state_copy.h: a second state that goes on from where one stands. See SingleCall.keeps_state. */
#pragma once

#include "model/driver.h"

/* `to` is a new driver, and `from` has made a call. What `from` has written is copied to `*snapshot`, a host value that
 * must outlive `to`, even after a failure. The rest is shared. Making and releasing a snapshot counts references to the
 * model's storages, so one thread at a time may do either. */
bool driver_copy_state(Driver *to, Driver *from, Value *snapshot, Error *err);
