#include "json/parse.h"

#include <cstring>
#include <new>

#include <simdjson.h>

#include "base/limits.h"

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

struct JsonParser {
    ondemand::parser parser;
    Buffer padded; /* simdjson reads past the end of its input */
    Arena nodes;
    JsonShortcut shortcut;
};

namespace
{

constexpr size_t LONG_STRING = 64;

Slice to_slice(std::string_view text)
{
    return slice_make(text.data(), text.size());
}

size_t skip_digits(Slice text, size_t at)
{
    while (at < text.size && is_digit(text.data[at])) {
        at++;
    }
    return at;
}

bool has_at(Slice text, size_t at, char one, char other)
{
    return at < text.size && (text.data[at] == one || text.data[at] == other);
}

/* simdjson checks a number only while converting it, which would lose digits. */
bool is_number(Slice text)
{
    const size_t start = has_at(text, 0, '-', '-') ? 1 : 0;
    size_t at = skip_digits(text, start);
    if (at == start) {
        return slice_is(text, "NaN") || slice_is(slice_skip(text, start), "Infinity");
    }
    bool valid = text.data[start] != '0' || at == start + 1;
    if (has_at(text, at, '.', '.')) {
        const size_t fraction = at + 1;
        at = skip_digits(text, fraction);
        valid = valid && at > fraction;
    }
    if (has_at(text, at, 'e', 'E')) {
        const size_t exponent = at + (has_at(text, at + 1, '+', '-') ? 2 : 1);
        at = skip_digits(text, exponent);
        valid = valid && at > exponent;
    }
    return valid && at == text.size;
}

bool is_json_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

error_code read_atom(Json *node, Slice token)
{
    while (token.size > 0 && is_json_space(token.data[token.size - 1])) {
        token.size--;
    }
    node->text = token;
    if (is_number(token)) {
        node->kind = JSON_NUMBER;
    } else if (slice_is(token, "true") || slice_is(token, "false")) {
        node->kind = JSON_BOOLEAN;
    } else if (!slice_is(token, "null")) {
        return simdjson::INCORRECT_TYPE;
    }
    return simdjson::SUCCESS;
}

error_code read_value(Json *node, JsonParser *parser, ondemand::value value, int depth);

/* Links a new node at `*tail`, and moves the tail on. */
error_code read_child(const Json ***tail, JsonParser *parser, Slice key, ondemand::value value,
                      int depth)
{
    if (depth >= LIMIT_JSON_DEPTH) {
        return simdjson::DEPTH_ERROR;
    }
    auto *child = static_cast<Json *>(arena_array(&parser->nodes, 1, sizeof(Json)));
    if (!child) {
        return simdjson::MEMALLOC;
    }
    child->key = key;
    **tail = child;
    *tail = &child->next;
    return read_value(child, parser, value, depth + 1);
}

error_code read_object(Json *node, JsonParser *parser, ondemand::value value, int depth)
{
    ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    node->kind = JSON_OBJECT;
    const Json **tail = &node->first;
    for (auto member : object) {
        std::string_view key;
        ondemand::value item;
        SIMDJSON_TRY(member.unescaped_key().get(key));
        SIMDJSON_TRY(member.value().get(item));
        SIMDJSON_TRY(read_child(&tail, parser, to_slice(key), item, depth));
    }
    return simdjson::SUCCESS;
}

error_code read_array(Json *node, JsonParser *parser, ondemand::value value, int depth)
{
    ondemand::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    node->kind = JSON_ARRAY;
    const Json **tail = &node->first;
    for (auto element : array) {
        ondemand::value item;
        SIMDJSON_TRY(element.get(item));
        SIMDJSON_TRY(read_child(&tail, parser, Slice{}, item, depth));
    }
    return simdjson::SUCCESS;
}

error_code read_value(Json *node, JsonParser *parser, ondemand::value value, int depth)
{
    const std::string_view token = value.raw_json_token();
    const char first = token.empty() ? '\0' : token[0];
    if (first == '{') {
        return read_object(node, parser, value, depth);
    }
    if (first == '[') {
        return read_array(node, parser, value, depth);
    }
    if (first != '"') {
        return read_atom(node, to_slice(token));
    }
    node->kind = JSON_STRING;
    if (token.size() >= LONG_STRING && parser->shortcut &&
        parser->shortcut(node, &parser->nodes, depth, to_slice(token))) {
        return simdjson::SUCCESS;
    }
    std::string_view text;
    SIMDJSON_TRY(value.get_string().get(text));
    node->text = to_slice(text);
    return simdjson::SUCCESS;
}

/* Inside brackets, a scalar at the top is read like any other, and trailing text shows. */
error_code read_bracketed(const Json **root, JsonParser *parser, Slice text)
{
    const size_t size = text.size + 2;
    auto *padded = reinterpret_cast<char *>(
        buffer_reserve(&parser->padded, size + simdjson::SIMDJSON_PADDING));
    if (!padded) {
        buffer_free(&parser->padded);
        return simdjson::MEMALLOC;
    }
    padded[0] = '[';
    std::memcpy(padded + 1, text.data, text.size);
    padded[size - 1] = ']';
    std::memset(padded + size, ' ', simdjson::SIMDJSON_PADDING);
    if (size > parser->parser.capacity()) {
        SIMDJSON_TRY(parser->parser.allocate(size + size / 2));
    }

    ondemand::document document;
    ondemand::value value;
    Json brackets{};
    SIMDJSON_TRY(parser->parser.iterate(padded, size, parser->padded.capacity).get(document));
    SIMDJSON_TRY(document.get_value().get(value));
    SIMDJSON_TRY(read_array(&brackets, parser, value, 0));
    if (!brackets.first) {
        return simdjson::EMPTY;
    }
    if (brackets.first->next || document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
        return simdjson::TAPE_ERROR;
    }
    *root = brackets.first;
    return simdjson::SUCCESS;
}

const char *explain(error_code error)
{
    switch (error) {
    case simdjson::EMPTY:
        return "there is no value";
    case simdjson::UTF8_ERROR:
        return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
        return "a string holds a raw control character";
    case simdjson::STRING_ERROR:
        return "a string has a bad escape";
    case simdjson::INCORRECT_TYPE:
        return "a value is missing or misspelled";
    case simdjson::CAPACITY:
        return "it is too long";
    default:
        return "a bracket, comma, colon or quote is missing or out of place";
    }
}

void finalize(void *object)
{
    auto *parser = static_cast<JsonParser *>(object);
    buffer_free(&parser->padded);
    arena_free(&parser->nodes);
    parser->~JsonParser();
}

} // namespace

JsonParser *json_parser_new(Allocator *mem)
{
    void *block = mem_object(mem, sizeof(JsonParser), finalize);
    if (!block) {
        return nullptr;
    }
    return new (block) JsonParser{ondemand::parser(), buffer_make(mem), arena_make(mem), nullptr};
}

void json_parser_set_shortcut(JsonParser *parser, JsonShortcut shortcut)
{
    parser->shortcut = shortcut;
}

silt_status json_parse(const Json **root, JsonParser *parser, Slice text, silt_error *err)
{
    arena_reset(&parser->nodes);
    const error_code error = text.size ? read_bracketed(root, parser, text) : simdjson::EMPTY;
    if (error == simdjson::MEMALLOC) {
        return allocated(nullptr, err);
    }
    if (error == simdjson::DEPTH_ERROR) {
        return FAIL(err, SILT_ERROR_INVALID, "JSON is nested too deeply: more than %d levels",
                    LIMIT_JSON_DEPTH);
    }
    return error ? FAIL(err, SILT_ERROR_INVALID, "malformed JSON: %s", explain(error)) : SILT_OK;
}

const Json *json_member(const Json *object, const char *key)
{
    if (!object || object->kind != JSON_OBJECT) {
        return nullptr;
    }
    const Slice name = slice_of(key);
    for (const Json *member = object->first; member; member = member->next) {
        if (slice_equals(member->key, name)) {
            return member->kind == JSON_NULL ? nullptr : member;
        }
    }
    return nullptr;
}

bool json_is_utf8(Slice text)
{
    return text.size == 0 || simdjson::validate_utf8(text.data, text.size);
}
