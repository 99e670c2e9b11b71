#include "expr/wire.h"

#include "base/limits.h"
#include "expr/function.h"
#include "store/uri.h"
#include "json/write.h"

/* A value that is not bytes travels as a whole number: its digits, or the bits of a float. */
#define WHOLE_NUMBER type_decimal(DECIMAL_MAX_PRECISION, 0)

static void put_value(Buffer *out, Type type, const Value *value)
{
    json_key(out, "value");
    buffer_append_byte(out, '"');
    if (type_is_bytes(type)) {
        uri_append_encoded(out, value->bytes, " ");
    } else {
        const Value whole = {.decimal =
                                 type.kind == TYPE_DECIMAL ? value->decimal : value->integer};
        value_append_text(out, WHOLE_NUMBER, &whole);
    }
    buffer_append_byte(out, '"');
}

static void put_literal(Buffer *out, const Literal *literal)
{
    json_put_text(out, "literal", type_name(literal->type).text);
    if (literal->type.kind != TYPE_VOID) {
        put_value(out, literal->type, &literal->value);
    }
    if (literal->digits.size > 0 && type_is_number(literal->type)) {
        json_key(out, "digits");
        json_string(out, literal->digits);
    }
    if (literal->span != SPAN_NONE) {
        json_put_integer(out, "span", literal->span);
    }
}

static void put_column(Buffer *out, const Expr *column)
{
    json_key(out, "column");
    json_open(out, '[');
    for (size_t i = 0; i < column->count; i++) {
        json_string(out, slice_of(column->path[i]));
    }
    json_close(out, ']');
}

static void put_call(Buffer *out, const Expr *call)
{
    if (call->kind == EXPR_CALL) {
        json_put_integer(out, "operator", call->op);
    } else {
        json_put_text(out, "function", call->function->name);
        json_put_text(out, "target", type_name(call->target).text);
    }
    json_put_integer(out, "operands", (int64_t)call->count);
}

static void put_nodes(Buffer *out, const Expr *expr)
{
    const bool is_call = expr->kind == EXPR_CALL || expr->kind == EXPR_FUNCTION;
    for (size_t i = 0; is_call && i < expr->count; i++) {
        put_nodes(out, expr->operands[i]);
    }
    json_open(out, '{');
    if (is_call) {
        put_call(out, expr);
    } else if (expr->kind == EXPR_COLUMN) {
        put_column(out, expr);
    } else {
        put_literal(out, &expr->literal);
    }
    if (expr->now != 0) {
        json_put_integer(out, "now", expr->now);
    }
    json_close(out, '}');
}

void expr_put_wire(Buffer *out, const char *key, const Expr *expr)
{
    if (expr) {
        json_key(out, key);
        json_open(out, '[');
        put_nodes(out, expr);
        json_close(out, ']');
    }
}

typedef struct Reader {
    Arena arena;
    Buffer stack; /* Expr *: those that are not yet operands */
    Buffer bytes;
    silt_error *err;
} Reader;

static silt_status require(bool holds, const Reader *reader)
{
    return holds ? SILT_OK : FAIL(reader->err, SILT_ERROR_CORRUPT, "the predicate is malformed");
}

/* An absent number is 0. */
static silt_status read_number(int64_t *number, const Reader *reader, const Json *node,
                               const char *key, int64_t most)
{
    const Json *member = json_member(node, key);
    Value value = {.integer = 0};
    const bool is_number =
        !member || value_parse(&value, type_of(TYPE_LONG), member->text) == PARSED_EXACT;
    *number = value.integer;
    return require(is_number && *number >= 0 && *number <= most, reader);
}

static silt_status read_type(Type *type, const Reader *reader, const Json *name)
{
    return require(name && type_from_name(type, name->text), reader);
}

static silt_status read_value(Value *value, Reader *reader, Type type, const Json *text)
{
    TRY(require(text != NULL, reader));
    if (type_is_bytes(type)) {
        reader->bytes.size = 0;
        uri_append_decoded(&reader->bytes, text->text);
        *value = (Value){.bytes = buffer_slice(&reader->bytes)};
        return buffer_check(&reader->bytes, reader->err);
    }
    Value whole;
    TRY(require(value_parse(&whole, WHOLE_NUMBER, text->text) == PARSED_EXACT, reader));
    *value = (Value){.integer = whole.decimal != 0};
    const Type stored = type_is_real(type) ? type_of(TYPE_LONG) : type;
    return require(type.kind == TYPE_BOOLEAN || value_set_exact(value, stored, whole.decimal),
                   reader);
}

static silt_status read_literal(Expr **expr, Reader *reader, const Json *node)
{
    Literal literal = {.value = VALUE_NULL};
    int64_t span = 0;
    TRY(read_type(&literal.type, reader, json_member(node, "literal")));
    if (literal.type.kind != TYPE_VOID) {
        TRY(read_value(&literal.value, reader, literal.type, json_member(node, "value")));
    }
    TRY(read_number(&span, reader, node, "span", type_is_integer(literal.type) ? SPAN_TIME : 0));
    literal.span = (Span)span;
    const Json *digits = json_member(node, "digits");
    if (digits) {
        Value ignored;
        const Parsed parsed = value_parse(&ignored, WHOLE_NUMBER, digits->text);
        TRY(require(type_is_number(literal.type) && parsed != PARSED_MALFORMED, reader));
        literal.digits = digits->text;
    }
    return expr_from_literal(expr, reader->arena.mem, &literal, reader->err);
}

static silt_status read_column(Expr **expr, Reader *reader, const Json *names)
{
    const char *path[LIMIT_TYPE_DEPTH];
    size_t depth = 0;
    for (const Json *name = names->first; name; name = name->next) {
        TRY(require(depth < COUNT_OF(path) && name->kind == JSON_STRING, reader));
        TRY(arena_keep(&path[depth++], &reader->arena, name->text, reader->err));
    }
    TRY(require(depth > 0, reader));
    return expr_column(expr, reader->arena.mem, path, depth, reader->err);
}

static silt_status read_function(Expr **expr, Reader *reader, const Json *node,
                                 const Expr *const *operands, size_t count)
{
    const Function *function = function_find(json_member(node, "function")->text);
    Type target;
    TRY(require(function && function_takes_count(function, count), reader));
    TRY(read_type(&target, reader, json_member(node, "target")));
    TRY(expr_function(expr, reader->arena.mem, function, operands, count, reader->err));
    (*expr)->target = target;
    return SILT_OK;
}

/* Takes its operands off the stack. */
static silt_status read_call(Expr **expr, Reader *reader, const Json *node)
{
    const size_t height = BUFFER_COUNT(&reader->stack, Expr *);
    int64_t count = 0;
    int64_t op = 0;
    TRY(read_number(&count, reader, node, "operands", (int64_t)height));
    TRY(read_number(&op, reader, node, "operator", OP_LIKE));
    const Expr **operands =
        count > 0 ? BUFFER_ITEMS(&reader->stack, const Expr *) + (height - (size_t)count) : NULL;
    TRY(json_member(node, "function") ? read_function(expr, reader, node, operands, (size_t)count)
                                      : expr_call(expr, reader->arena.mem, (Operator)op, operands,
                                                  (size_t)count, reader->err));
    for (int64_t i = 0; i < count; i++) {
        mem_release(operands[i]);
    }
    reader->stack.size -= (size_t)count * sizeof(Expr *);
    return SILT_OK;
}

static silt_status read_node(Reader *reader, const Json *node)
{
    const Json *names = json_member(node, "column");
    Expr *expr = NULL;
    int64_t now = 0;
    TRY(read_number(&now, reader, node, "now", INT64_MAX));
    if (names) {
        TRY(read_column(&expr, reader, names));
    } else if (json_member(node, "literal")) {
        TRY(read_literal(&expr, reader, node));
    } else {
        TRY(read_call(&expr, reader, node));
    }
    expr->now = now;
    return buffer_push_block(&reader->stack, expr, reader->err);
}

silt_status expr_from_wire(Expr **expr, Allocator *mem, const Json *nodes, silt_error *err)
{
    *expr = NULL;
    if (!nodes) {
        return SILT_OK;
    }
    Reader reader = {arena_make(mem), buffer_make(mem), buffer_make(mem), err};
    silt_status status = SILT_OK;
    for (const Json *node = nodes->first; node; node = node->next) {
        status = read_node(&reader, node);
        /* The makers of nodes blame their caller for a wrong shape. */
        SILT_TRY(status == SILT_ERROR_USAGE ? require(false, &reader) : status);
    }
    SILT_TRY(require(BUFFER_COUNT(&reader.stack, Expr *) == 1, &reader));
    *expr = mem_retain(BUFFER_ITEMS(&reader.stack, Expr *)[0]);
done:
    buffer_free(&reader.bytes);
    buffer_free_blocks(&reader.stack);
    arena_free(&reader.arena);
    return status;
}
