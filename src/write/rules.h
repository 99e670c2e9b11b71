/*
 * What a table demands of its rows, and what it gives to a column that a row leaves out: NOT NULL,
 * CHECK constraints, invariants, the lengths of VARCHARs, and generated, default and identity
 * columns. Every operation that brings rows goes through here.
 */
#ifndef SILT_WRITE_RULES_H
#define SILT_WRITE_RULES_H

#include "expr/formula.h"
#include "log/definition.h"
#include "store/store.h"

typedef enum RuleKind {
    RULE_CHECK,
    RULE_GENERATION,
    RULE_DEFAULT,
} RuleKind;

typedef struct Rule {
    RuleKind kind;
    const char *title; /* for messages: "the constraint positive" */
    const char *sql;
    size_t column;    /* that it gives a value to */
    Formula *formula; /* NULL until it is bound */
    Column *constant; /* a default's one value, once it was needed */
} Rule;

typedef struct Identity {
    size_t column;
    int64_t start;
    int64_t step;
    bool allows_explicit;
    bool has_mark;
    int64_t mark; /* the furthest value that was generated */
    bool has_moved;
} Identity;

/* Freed by mem_release. Threads may check rows at once, but only one may complete them. */
typedef struct Rules {
    Runtime *rt;
    const Definition *definition;
    Arena arena;
    Buffer list;       /* Rule */
    Buffer identities; /* Identity */
} Rules;

/* Finds the rules, and binds none. */
silt_status rules_list(Rules **rules, Runtime *rt, const Definition *definition, silt_error *err);

/* SQL that silt cannot compute is SILT_ERROR_UNSUPPORTED, and is quoted. */
silt_status rules_bind(Rule *rule, const Rules *rules, silt_error *err);

/* All but the defaults, which matter only to rows that need one. */
silt_status rules_bind_checks(Rules *rules, silt_error *err);

/* Finds the rules, and binds those. */
silt_status rules_open(Rules **rules, Runtime *rt, const Definition *definition, silt_error *err);

static inline size_t rules_count(const Rules *rules)
{
    return BUFFER_COUNT(&rules->list, Rule);
}

static inline Rule *rules_at(const Rules *rules, size_t index)
{
    return &BUFFER_ITEMS(&rules->list, Rule)[index];
}

/* NULL if the column has none. */
Rule *rules_find(const Rules *rules, RuleKind kind, size_t column);
Identity *rules_find_identity(const Rules *rules, size_t column);

/* The same rule among those of another version of the table, or NULL. */
Rule *rules_find_same(const Rules *rules, const Rules *others, const Rule *other);

/* Whether checking a row takes more than a look at its nulls. */
bool rules_compute(const Rules *rules);

/*
 * Batches start with the table's columns, and may have more; one that no rule looks at may be NULL.
 * On SILT_ERROR_INVALID the message names the rule or the column, and `*row` is the row.
 */
silt_status rules_check(size_t *row, const Rules *rules, const Column *batch, silt_error *err);

/* The same for the live rows of a file. */
silt_status rules_check_file(const Rules *rules, Store *store, const FileAction *action,
                             silt_error *err);

/*
 * The rows as they are to be stored, filled in and checked. `missing` has, for each column, NULL or
 * a bit for each row that leaves it out. A null in an identity column counts as left out.
 */
silt_status rules_complete(Column **out, size_t *row, Rules *rules, const Column *batch,
                           const uint8_t *const *missing, silt_error *err);

/*
 * Gives the columns that `given` lacks their defaults and generated values, in place. It checks
 * nothing, and uses up no identity value.
 */
silt_status rules_fill_absent(Column *batch, size_t *row, const Rules *rules, const Field *given,
                              silt_error *err);

/* Fails, as rules_check does, because the column takes no values but its own. */
silt_status rules_refuse_identity(const Rules *rules, size_t column, silt_error *err);

/* The definition with the high-water marks of the identity values that were generated. */
silt_status rules_define(Definition **definition, const Rules *rules, silt_error *err);

/* A rule's value for each row, as it would be stored. */
silt_status rules_evaluate(Column **out, size_t *row, const Rules *rules, const Rule *rule,
                           const Column *batch, silt_error *err);

/* Takes `*column` over, and gives it back with nulls for the empty strings of a partition column.
 */
silt_status rules_as_stored(Column **column, const Rules *rules, size_t position, silt_error *err);

#endif
