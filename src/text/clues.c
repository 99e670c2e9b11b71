/*
 * A column that has a type holds numbers or dates, and only their spelling is open. Any other may
 * hold codes or lists that look like them, so there it takes more to tell.
 */
#include "text/clues.h"

#define ADDRESS_POINTS 3

/* As 192.168.100.200 or 555 123 456 may be. */
static bool may_be_code(const SpeltNumber *number)
{
    if (number->has_fraction || number->separators == 0) {
        return false;
    }
    return number->lead_digits == GROUP_DIGITS ||
           (number->separator == '.' && number->separators == ADDRESS_POINTS);
}

/* False if the text is no number. `number` stays empty if it is one that either mark would fit. */
static bool read_clue(unsigned *clue, SpeltNumber *number, Slice text)
{
    SpeltNumber with_comma;
    const bool fits_point = number_read(number, text, '.');
    const bool fits_comma = number_read(&with_comma, text, ',');
    if (fits_point && fits_comma && number->has_fraction != with_comma.has_fraction) {
        *clue = number->has_fraction ? CLUE_LONE_POINT : CLUE_LONE_COMMA;
        *number = (SpeltNumber){0};
    } else if (fits_point) {
        *clue = fits_comma ? 0 : CLUE_POINT;
    } else {
        *clue = with_comma.separators > 0 ? CLUE_COMMA | CLUE_GROUPS_AND_COMMA : CLUE_COMMA;
        *number = with_comma;
    }
    return fits_point || fits_comma;
}

static bool add_number(Evidence *evidence, Slice text)
{
    unsigned clue = 0;
    SpeltNumber number;
    Evidence found = {0};
    if (!read_clue(&clue, &number, text) || text.data[0] == '+' ||
        (number.plain.size > 0 && !evidence_add_number(&found, respelt_text(&number.plain)))) {
        return false;
    }
    if (may_be_code(&number)) {
        found.seen = (found.seen & ~(unsigned)SEEN_INTEGER) | CLUE_CODE;
    }
    evidence->seen |= found.seen | clue;
    evidence_add_digits(evidence, found.whole_digits, found.scale);
    return true;
}

static bool add_date(Evidence *evidence, const SpeltDate *date)
{
    const bool fits_day_first = date_exists(date, ORDER_DAY_FIRST);
    const bool fits_month_first = date->has_open_order && date_exists(date, ORDER_MONTH_FIRST);
    if (!fits_day_first && !fits_month_first) {
        return false;
    }
    if (date->has_open_order && !date->has_short_year && fits_day_first != fits_month_first) {
        evidence->seen |= fits_day_first ? CLUE_DAY_FIRST : CLUE_MONTH_FIRST;
    }
    evidence->seen |= date->hour < 0 ? SEEN_DATE : SEEN_TIMESTAMP;
    return true;
}

static bool infer_date(Evidence *evidence, Slice text, const Dialect *dialect)
{
    SpeltDate date;
    return date_read(&date, text, &dialect->dates) && !date.may_be_code &&
           add_date(evidence, &date);
}

void clues_add_field(Evidence *evidence, Slice text, const Dialect *dialect)
{
    if (!add_number(evidence, text) && !infer_date(evidence, text, dialect)) {
        evidence->seen |= dialect_suggests_null(text) ? CLUE_NULL_WORD : SEEN_TEXT;
    }
}

void clues_add_json_string(Evidence *evidence, Slice text, const Dialect *dialect)
{
    if (!infer_date(evidence, text, dialect)) {
        evidence->seen |= SEEN_TEXT;
    }
}

void clues_add_typed(Evidence *evidence, Type type, Slice text, const Dialect *dialect)
{
    unsigned clue = 0;
    SpeltNumber number;
    SpeltDate date;
    evidence->seen |= CLUE_TYPED;
    if (type_is_number(type)) {
        evidence->seen |= read_clue(&clue, &number, text) ? clue : 0;
    } else if (!date_looks_plain(text) && date_read(&date, text, &dialect->dates)) {
        add_date(evidence, &date);
    }
}

/* Only then do its clues count: the first pass stops looking at a column that holds text. */
static bool holds_numbers(unsigned seen)
{
    const unsigned others = SEEN_TEXT | SEEN_BOOLEAN | SEEN_DATE | SEEN_TIMESTAMP | CLUE_NULL_WORD;
    const bool has_only_codes = (seen & CLUE_CODE) && !(seen & (SEEN_INTEGER | SEEN_FRACTION));
    return !(seen & others) && !has_only_codes;
}

void clues_count_marks(FileMarks *marks, const Evidence *evidence)
{
    const unsigned shown = evidence->seen & (CLUE_POINT | CLUE_COMMA);
    if (holds_numbers(evidence->seen)) {
        marks->has_points |= shown == CLUE_POINT;
        marks->has_commas |= shown == CLUE_COMMA;
    }
}

/* Other columns can put 1.234 in doubt or clear it of doubt, but never make it a thousand. */
static DecimalMark settle_mark(unsigned seen, FileMarks marks, const Dialect *dialect)
{
    if (dialect->decimal_mark) {
        return dialect->decimal_mark == ',' ? MARK_COMMA : MARK_POINT;
    }
    if (seen & CLUE_POINT) {
        return seen & CLUE_COMMA ? MARK_MIXED : MARK_POINT;
    }
    if (seen & CLUE_COMMA) {
        const bool is_sure = dialect->has_semicolons || seen & (CLUE_TYPED | CLUE_GROUPS_AND_COMMA);
        return is_sure ? MARK_COMMA : MARK_COMMA_OR_LIST;
    }
    const bool doubts_points =
        marks.has_commas ||
        (dialect_doubts_points(dialect, seen & CLUE_WHOLE) && !marks.has_points);
    if ((seen & CLUE_LONE_COMMA) || ((seen & CLUE_LONE_POINT) && doubts_points)) {
        return MARK_AMBIGUOUS;
    }
    return seen ? MARK_POINT : MARK_OPEN;
}

static DateOrder settle_order(unsigned seen, const Dialect *dialect)
{
    if (dialect->dates.order != ORDER_OPEN) {
        return dialect->dates.order;
    }
    if (seen & CLUE_DAY_FIRST) {
        return seen & CLUE_MONTH_FIRST ? ORDER_MIXED : ORDER_DAY_FIRST;
    }
    return seen & CLUE_MONTH_FIRST ? ORDER_MONTH_FIRST : ORDER_OPEN;
}

static void read_clues_as(Evidence *evidence, DecimalMark mark)
{
    const unsigned seen = evidence->seen;
    const bool has_commas = mark == MARK_COMMA || mark == MARK_COMMA_OR_LIST;
    evidence->seen &= ~(unsigned)CLUES;
    if (seen & (has_commas ? CLUE_LONE_COMMA : CLUE_LONE_POINT)) {
        evidence->seen |= SEEN_FRACTION;
        evidence_add_digits(evidence, GROUP_DIGITS, GROUP_DIGITS);
    }
    if (seen & (has_commas ? CLUE_LONE_POINT : CLUE_LONE_COMMA)) {
        evidence->seen |= SEEN_INTEGER;
        evidence_add_digits(evidence, 2 * GROUP_DIGITS, 0);
    }
    const bool has_other_mark = seen & (has_commas ? CLUE_POINT : CLUE_COMMA);
    if (has_other_mark || (seen & CLUE_NULL_WORD) || ((seen & CLUE_CODE) && !holds_numbers(seen))) {
        evidence->seen |= SEEN_TEXT;
    }
}

Spelling clues_settle(Evidence *evidence, FileMarks marks, const Dialect *dialect)
{
    const Spelling spelling = {
        .mark = settle_mark(evidence->seen, marks, dialect),
        .order = settle_order(evidence->seen, dialect),
        .has_lone_points = evidence->seen & CLUE_LONE_POINT,
    };
    read_clues_as(evidence, spelling.mark);
    return spelling;
}
