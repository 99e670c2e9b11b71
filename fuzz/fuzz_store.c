/*
 * Opens an object store and makes one call of it. The first part of the input is a digit for the
 * provider, a letter for the call, and a line "KEY=VALUE" for each storage option. Each later part
 * is the HTTP reply to the next request, or if it begins with a slash, a file's path and its text.
 *
 * This file takes the place of store/cloud/http.c, so the program has no means to send anything.
 */
#include "parts.h"
#include "store/cloud/inquiry.h"
#include "store/cloud/receiver.h"
#include "store/cloud/words.h"

#define MOST_OPTIONS 12
#define PREFIX "t/"
#define KEY PREFIX "a b"
#define RANGE_OFFSET 3
#define RANGE_LENGTH 8
#define BODY_CHUNK 7
#define YEAR_10000_MILLIS INT64_C(253402300800000)

/* Given for each secret that the input does not set, and never to be shown. */
#define SECRET "c2VjcmV0+/8="

static struct {
    Parts parts;
    size_t next;     /* the first part that may still be a reply */
    int last_status; /* of the latest reply */
    Slice last_body; /* of the latest that a window took */
    bool knows_secret;
} script;

static bool is_file(Part part)
{
    return part.size > 0 && part.data[0] == '/';
}

silt_status read_scripted_file(const char **text, Arena *arena, const char *path,
                               const char *setting, bool is_required, silt_error *err)
    IN_PLACE_OF(inquiry_read_file);

silt_status read_scripted_file(const char **text, Arena *arena, const char *path,
                               const char *setting, bool is_required, silt_error *err)
{
    *text = NULL;
    for (size_t i = 1; i < script.parts.count; i++) {
        const NamedPart file = part_named(script.parts.items[i]);
        if (is_file(script.parts.items[i]) && strcmp(file.name, path) == 0) {
            return arena_keep(text, arena,
                              words_trim(slice_make(file.content.data, file.content.size)), err);
        }
    }
    return is_required ? FAIL(err, SILT_ERROR_IO, "no file for %s", setting) : SILT_OK;
}

/* With no time for retries there is one, at once. */
silt_status http_init(Http *http, Allocator *mem, const Options *options, CloudHost host,
                      silt_error *err)
{
    (void)err;
    require(option_number(options, OPTION_TIMEOUT, 0) >= 0);
    http->mem = mem;
    http->host = host;
    http->max_retries = 1;
    return SILT_OK;
}

void http_free(Http *http)
{
    (void)http;
}

silt_status http_check_cancel(const Http *http, const HttpRequest *request, silt_error *err)
{
    (void)http, (void)request, (void)err;
    return SILT_OK;
}

/* Nothing that a reply or a file says may break the line of a later request. */
static void check_target(const HttpRequest *request, Allocator *mem)
{
    Buffer url = buffer_make(mem);
    buffer_append_text(&url, request->target.host);
    request_append_target(&url, request);
    for (size_t i = 0; i < url.size; i++) {
        require(url.data[i] > ' ' && url.data[i] <= '~' && url.data[i] != '#');
    }
    buffer_free(&url);
}

/* As libcurl gives it: the head line by line, and then the body in pieces. */
static bool deliver(Receiver *receiver, Slice reply, bool has_body)
{
    for (bool is_blank = false; !is_blank;) {
        const Slice line = words_cut(&reply, '\n');
        is_blank = words_trim(line).size == 0;
        if (!receiver_take_header(receiver, line)) {
            return false;
        }
    }
    script.last_body = receiver->window.out ? reply : script.last_body;
    while (has_body && reply.size > 0) {
        const size_t size = MIN(reply.size, BODY_CHUNK + (size_t)receiver->received / 4);
        if (!receiver_take_body(receiver, slice_make(reply.data, size))) {
            return receiver->has_enough;
        }
        reply = slice_skip(reply, size);
    }
    return true;
}

static Slice next_reply(void)
{
    while (script.next < script.parts.count) {
        const Part part = script.parts.items[script.next++];
        if (!is_file(part)) {
            return slice_make(part.data, part.size);
        }
    }
    return slice_of("");
}

silt_status http_send(HttpReply *reply, Http *http, const HttpRequest *request, silt_error *err)
{
    Receiver receiver = {reply, request->window, .received = 0};
    const Slice text = next_reply();
    check_target(request, http->mem);
    reply_free(reply);
    reply->was_sent = true;
    const bool is_whole = slice_starts_with(text, slice_of("HTTP/")) &&
                          deliver(&receiver, text, strcmp(request->method, "HEAD") != 0) &&
                          receiver_finish(&receiver);
    script.last_status = is_whole ? reply->status : 0;
    reply->may_pass = !is_whole;
    return is_whole ? SILT_OK : FAIL(err, SILT_ERROR_IO, "no whole reply");
}

static void check_message(void *state, const char *message)
{
    (void)state;
    require(script.knows_secret || !strstr(message, SECRET));
}

static void check_info(const silt_object_info *info)
{
    require(info->size_bytes >= 0 && strlen(info->etag) < sizeof info->etag);
    if (info->modified >= 0 && info->modified < YEAR_10000_MILLIS) {
        require(words_time(words_http_date(info->modified).text) == info->modified / 1000 * 1000);
    }
}

static silt_status check_key(void *user, const char *key, const silt_object_info *info,
                             silt_error *err)
{
    (void)user, (void)err;
    const size_t size = strlen(key);
    require(strncmp(key, PREFIX, strlen(PREFIX)) == 0 && (key[size - 1] == '/') == !info);
    require(!strstr(key, "//") && !strstr(key, "/./") && !strstr(key, "/../"));
    if (info) {
        require(info->modified >= 0);
        check_info(info);
    }
    return SILT_OK;
}

/* All of the range that the object has must come from the reply's body. */
static silt_status get(const silt_store *store, const char *etag, silt_error *err)
{
    const silt_object_range range = {RANGE_OFFSET, RANGE_LENGTH, etag};
    char bytes[RANGE_LENGTH];
    silt_object_info info;
    memset(bytes, 0xa5, sizeof bytes);
    TRY(store->get(bytes, &info, store->self, KEY, &range, err));
    check_info(&info);
    require(!etag || !info.etag[0] || strcmp(info.etag, etag) == 0);
    const size_t size = (size_t)MIN(MAX(info.size_bytes - RANGE_OFFSET, 0), RANGE_LENGTH);
    require(size == 0 || memmem(script.last_body.data, script.last_body.size, bytes, size));
    return SILT_OK;
}

static silt_status head(const silt_store *store, silt_error *err)
{
    silt_object_info info;
    TRY(store->head(&info, store->self, KEY, err));
    check_info(&info);
    return SILT_OK;
}

static silt_status put_if_absent(const silt_store *store, silt_error *err)
{
    silt_put_outcome outcome = SILT_PUT_UNKNOWN;
    silt_object_info info;
    const silt_status status = store->put_if_absent(&outcome, &info, store->self, KEY, "x", 1, err);
    require(outcome != SILT_PUT_WON || (status == SILT_OK && script.last_status / 100 == 2));
    return status;
}

static silt_status upload(const silt_store *store, silt_error *err)
{
    void *state = NULL;
    TRY(store->upload_begin(&state, store->self, KEY, err));
    const bool is_sent = store->upload_part(state, 0, "x", 1, err) == SILT_OK &&
                         store->upload_part(state, 1, "y", 1, err) == SILT_OK;
    return store->upload_end(state, is_sent ? 2 : 0, err);
}

static silt_status call(const silt_store *store, char letter, silt_error *err)
{
    static const char *const keys[] = {KEY, PREFIX "<b>", PREFIX "c\t"};
    const silt_object_query query = {PREFIX, PREFIX "0", .is_shallow = letter == 'L'};
    switch (letter) {
    case 'g':
    case 'G':
        return get(store, letter == 'G' ? "e" : NULL, err);
    case 'h':
        return head(store, err);
    case 'p':
        return store->put(store->self, KEY, "x", 1, err);
    case 'c':
        return put_if_absent(store, err);
    case 'd':
        return store->remove(store->self, keys, COUNT_OF(keys), err);
    case 'u':
        return upload(store, err);
    default:
        return store->list(store->self, &query, check_key, NULL, err);
    }
}

/* An option without a value gets the secret. */
static size_t read_options(CloudOption *options, Arena *arena, Slice lines)
{
    size_t count = 0;
    while (lines.size > 0 && count < MOST_OPTIONS) {
        Slice line = words_cut(&lines, '\n');
        const char *key = arena_text(arena, words_cut(&line, '='));
        const bool is_secret = line.size == 0 && (strstr(key, "secret") || strstr(key, "_key"));
        options[count++] = (CloudOption){key, is_secret ? SECRET : arena_text(arena, line)};
    }
    return count;
}

static void open_and_call(Arena *arena, Slice first)
{
    CloudOption options[MOST_OPTIONS];
    const CloudRequest request = {
        .version = SILT_VERSION_TEXT,
        .kind = (CloudKind)((uint8_t)first.data[0] % (CLOUD_GOOGLE + 1)),
        .authority = "lake",
        .options = options,
        .option_count = read_options(options, arena, slice_skip(first, 2)),
        .host = {.warn = check_message, .inform = check_message},
    };
    silt_store store;
    CloudAccount account;
    silt_error err = {0};
    if (cloud_open(&store, &account, &request, &err) == SILT_OK) {
        require(call(&store, first.data[1], &err) == SILT_OK || err.message[0]);
        store.release(store.self);
    }
    check_message(NULL, err.message);
}

/* The settings and credentials of whoever runs this stay out of it. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    require(clearenv() == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Allocator *mem = allocator_new();
    Arena arena = arena_make(mem);
    script.parts = parts_cut(data, size);
    script.next = 1;
    script.last_body = slice_of("");
    script.knows_secret = memmem(data, size, SECRET, strlen(SECRET)) != NULL;
    const Part first = script.parts.items[0];
    if (first.size >= 2) {
        open_and_call(&arena, slice_make(first.data, first.size));
    }
    parts_free(&script.parts);
    arena_free(&arena);
    allocator_release(mem);
    return 0;
}
