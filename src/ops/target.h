/* The table that rows are about to be written to, which may have to be made or extended first. */
#ifndef SILT_OPS_TARGET_H
#define SILT_OPS_TARGET_H

#include "io/input.h"
#include "txn/txn.h"
#include "write/rules.h"

/* How a missing table is made. */
typedef struct Creation {
    Names partition_columns;
    Names cluster_columns; /* the properties must then ask for the feature */
    Pairs properties;
} Creation;

typedef struct Target {
    Snapshot *base; /* the latest, for the caller to release; NULL if there is no table */
    bool has_app_version;
    int64_t app_version;
} Target;

/* Refuses a table that silt cannot write. `app_id` may be NULL. */
silt_status target_find(Target *target, Store *store, const Creation *creation, const char *app_id,
                        silt_error *err);

/*
 * To be called before work is skipped as done already: a run that died may have linked the commit
 * that has it, and not synced it.
 */
silt_status target_secure(const Snapshot *base, silt_error *err);

/* Whether log clean-up has removed files that the snapshot is made of. */
bool target_was_cleaned(const Snapshot *base);

/* Refuses to make a table of prepared inputs that have no columns, such as empty files. */
silt_status target_check_inputs(const Store *store, Input *const *inputs, size_t count,
                                silt_error *err);

/*
 * The definition under which rows of all these schemas can be stored: a new table's; or
 * `table`, with the columns that it lacks if `extend`.
 */
silt_status target_define(Definition **definition, Store *store, const Definition *table,
                          const Field *const *schemas, size_t count, const Creation *creation,
                          bool extend, silt_error *err);

/* txn_begin, and for a new table its clustering columns and a check of its rules. */
silt_status target_begin(Txn **txn, Store *store, const Snapshot *base,
                         const Definition *definition, const Creation *creation,
                         const char *operation, silt_error *err);

/* On the latest version of a table that exists, and that silt can write. */
silt_status target_begin_latest(Txn **txn, Store *store, const char *operation, silt_error *err);

/* definition_alter on the transaction's definition. */
silt_status target_alter(Txn *txn, const DefinitionChange *change, silt_error *err);

/* Makes the commit record the identity values that the rules have generated. */
silt_status target_keep_identities(Txn *txn, const Rules *rules, silt_error *err);

#endif
