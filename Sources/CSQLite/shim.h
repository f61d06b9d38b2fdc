#pragma once

#include <sqlite3.h>

/// `sqlite3_config` is variadic, which Swift cannot call. Once SQLite is in use this does nothing.
static inline void csqlite_stop_counting_memory(void) { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }
