/* What each column of an input means as a row change, in the role form, the plain one or events. */
#ifndef SILT_SYNC_FORM_H
#define SILT_SYNC_FORM_H

#include "column/field_finder.h"
#include "io/input.h"
#include "log/definition.h"

#define NO_COLUMN SIZE_MAX

#define OLD_KEY_PREFIX "old_pk_"
#define NEW_KEY_PREFIX "new_pk_"
#define VALUE_PREFIX "value_"
#define CHANGED_PREFIX "changed_"

/* Where an input has one column of the table. The numbers are positions in its batches. */
typedef struct FormColumn {
    const char *name;
    bool is_key;
    size_t value;   /* the value, or the new key */
    size_t old_key; /* in the role form, and of events */
    size_t changed; /* the value's own flag */
} FormColumn;

typedef struct Form {
    const Input *input;
    FormColumn *columns;
    size_t column_count;
    const char **key_names;
    size_t key_count;  /* 0 only for whole rows, and an input without any columns */
    bool removes_rows; /* whole rows that are to go, not to be added */
    bool is_plain;
    bool has_events; /* Debezium's, with the further columns that text.h lists */
    size_t change_type;
    size_t commit_version;
    size_t presence;    /* added to a position, it gives that column's presence flags; 0 if none */
    Field schema;       /* the table that these changes would make */
    FieldFinder finder; /* of the schema, while the form is read */
} Form;

/* With key columns, the plain form or events. The form lives in `arena`, and borrows the input. */
silt_status form_read(Form *form, Arena *arena, const Input *input, Names key_columns,
                      silt_error *err);

/* For a table without a key: the table's own columns, and no roles. */
silt_status form_of_whole_rows(Form *form, Arena *arena, const Input *input, bool removes,
                               silt_error *err);

bool form_has_key(const Form *form, const char *name);
bool form_has_same_key(const Form *form, const Form *other);

/* That the table has the key's columns: unlike a value, a key is never added to one. */
silt_status form_check_key(const Form *form, const Definition *table, silt_error *err);

/* The table's column that a column of the role form stands for; a flag stands for itself. */
Slice form_role_stem(Slice name);

#endif
