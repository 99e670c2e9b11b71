/* Whole operations over the public interface, on a lake's table "t". */
#ifndef SILT_TESTS_OPERATIONS_H
#define SILT_TESTS_OPERATIONS_H

#include "support/faults/lake.h"

/* `name` is that of a file among the lake's inputs. */
silt_status run_open_input(silt_input **input, const Lake *lake, const char *name, silt_error *err);

silt_status run_create(Lake *lake, const char *schema, silt_error *err);
silt_status run_append(Lake *lake, const char *name, silt_error *err);
silt_status run_append_once(Lake *lake, const char *name, silt_error *err);
silt_status run_overwrite(Lake *lake, const char *name, silt_error *err);
silt_status run_detached_overwrite(Lake *lake, const char *name, silt_error *err);
silt_status run_sync(Lake *lake, const char *name, silt_error *err);
silt_status run_sync_once(Lake *lake, const char *name, silt_error *err);
silt_status run_delete(Lake *lake, const char *where, silt_error *err);
silt_status run_alter(Lake *lake, const char *constraint, silt_error *err);
silt_status run_optimize(Lake *lake, const char *sort_column, silt_error *err);
silt_status run_spilling_optimize(Lake *lake, const char *sort_column, silt_error *err);

/* It begins on version 2, so it first loses a race. */
silt_status run_transaction(Lake *lake, const char *path, silt_error *err);

/* One transaction to both tables, unless the origin's record has it. */
silt_status run_writer(Lake *lake, const char *name, silt_error *err);
silt_status run_spilling_writer(Lake *lake, const char *name, silt_error *err);

silt_status run_scan(Lake *lake, const char *where, silt_error *err);
silt_status run_split_scan(Lake *lake, const char *where, silt_error *err);
silt_status run_changes(Lake *lake, const char *where, silt_error *err);

/* These take no argument. */
silt_status run_restore(Lake *lake, const char *unused, silt_error *err);
silt_status run_checkpoint(Lake *lake, const char *unused, silt_error *err);
silt_status run_vacuum(Lake *lake, const char *unused, silt_error *err);
silt_status run_history(Lake *lake, const char *unused, silt_error *err);
silt_status run_refresh(Lake *lake, const char *unused, silt_error *err);
silt_status run_verify(Lake *lake, const char *unused, silt_error *err);

/* Partitioned by "part", with a change feed. */
extern const silt_create_options PLAIN_TABLE;

#endif
