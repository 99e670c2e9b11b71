/* What the values of a column were seen to be, and the type that holds all of them unharmed. */
#ifndef SILT_TEXT_EVIDENCE_H
#define SILT_TEXT_EVIDENCE_H

#include "column/type.h"

enum {
    SEEN_BOOLEAN = 1 << 0,
    SEEN_INTEGER = 1 << 1,
    SEEN_HUGE_INTEGER = 1 << 2, /* beyond a long */
    SEEN_FRACTION = 1 << 3,
    SEEN_BARE_EXPONENT = 1 << 4, /* such as 5885E9, which is more often a code */
    SEEN_NON_FINITE = 1 << 5,
    SEEN_BEYOND_DOUBLE = 1 << 6, /* a number that a double would change */
    SEEN_DATE = 1 << 7,
    SEEN_TIMESTAMP = 1 << 8,
    SEEN_TEXT = 1 << 9,
    SEEN_ARRAY = 1 << 10,
    SEEN_OBJECT = 1 << 11,

    /* Clues to the spelling, which clues_settle has to replace before a type is inferred. */
    CLUE_POINT = 1 << 12,            /* a number that only a decimal point fits */
    CLUE_COMMA = 1 << 13,            /* one that only a decimal comma does */
    CLUE_GROUPS_AND_COMMA = 1 << 14, /* 1.234,5, which is no list */
    CLUE_LONE_POINT = 1 << 15,       /* 1.234 */
    CLUE_LONE_COMMA = 1 << 16,       /* 1,234 */
    CLUE_CODE = 1 << 17,             /* grouped digits that need not be a number */
    CLUE_DAY_FIRST = 1 << 18,
    CLUE_MONTH_FIRST = 1 << 19,
    CLUE_NULL_WORD = 1 << 20,
    CLUE_WHOLE = 1 << 21, /* its type is an integer's */
    CLUE_TYPED = 1 << 22, /* the column has a type already */
    CLUES = 2 * CLUE_TYPED - CLUE_POINT,
};

/* Zeroed, it has seen nothing. The order of the values makes no difference. */
typedef struct Evidence {
    unsigned seen;
    int whole_digits;  /* the most before the point */
    int scale;         /* the most after it */
    Type declared;     /* holds all that schemas gave for values, which are then not looked at */
    Type declared_key; /* likewise for the keys of maps. Both are void without any */
} Evidence;

static inline void evidence_add_digits(Evidence *evidence, int whole_digits, int scale)
{
    evidence->whole_digits = MAX(evidence->whole_digits, whole_digits);
    evidence->scale = MAX(evidence->scale, scale);
}

/* Whether a point after so many digits, not counting a lone 0, could also group thousands. */
static inline bool is_lone_point(int whole_digits, int scale)
{
    return scale == 3 && whole_digits >= 1 && whole_digits <= 3;
}

/* These three add nothing, and return false, for text that is no value in its usual spelling. */
bool evidence_add_field(Evidence *evidence, Slice text);
bool evidence_add_number(Evidence *evidence, Slice text);
bool evidence_add_json_string(Evidence *evidence, Slice text);

void evidence_add_json_number(Evidence *evidence, Slice text);
void evidence_declare(Evidence *evidence, Type type);
void evidence_declare_key(Evidence *evidence, Type type);
void evidence_merge(Evidence *into, const Evidence *from);

/* A struct for objects alone, an array for arrays alone, and a string if all else fails. */
Type evidence_type(const Evidence *evidence);

#endif
