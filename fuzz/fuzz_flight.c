/*
 * Gives `silt serve` what two clients send, and commits what it accepts. Each part of the input is
 * an HTTP/2 frame without its length: a byte each for the type, the flags and the stream, and the
 * payload. The stream's highest bit picks the client. An input that begins with a letter is a
 * request to the listener for metrics instead.
 */
#include <ctype.h>
#include <nghttp2/nghttp2.h>
#include <sys/mman.h>
#include <unistd.h>

#include "flight/http2.h"
#include "parts.h"
#include "service.h"
#include "service/request.h"

#define TOKEN "sesame"
#define CLIENTS 2
#define FRAME_HEADER_SIZE 9
#define MESSAGE_LIMIT 65536

typedef struct Client {
    Http2 *http2; /* NULL once the connection has ended */
    char *replies;
    size_t size;
    FILE *received;
} Client;

static Tokens *tokens;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const int file = memfd_create("tokens", 0);
    char path[32];
    silt_error err;
    require(dprintf(file, TOKEN "\n") > 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    require_ok(tokens_load(&tokens, path, &err), &err);
    close(file);
    return 0;
}

/* Says whether one of the headers is gRPC's status. */
static bool check_headers(nghttp2_hd_inflater *inflater, Bytes block)
{
    bool has_status = false;
    for (int flags = 0; !(flags & NGHTTP2_HD_INFLATE_FINAL);) {
        nghttp2_nv header;
        const ssize_t taken =
            nghttp2_hd_inflate_hd2(inflater, &header, &flags, block.data, block.size, true);
        require(taken >= 0);
        block = (Bytes){block.data + taken, block.size - (size_t)taken};
        if (flags & NGHTTP2_HD_INFLATE_EMIT) {
            has_status |= bytes_equal((Bytes){header.name, header.namelen}, "grpc-status");
            for (size_t i = 0; i < header.valuelen; i++) {
                require(header.value[i] >= ' ' && header.value[i] <= '~');
            }
        }
    }
    nghttp2_hd_inflate_end_headers(inflater);
    return has_status;
}

/* A call ends with its status, and no header has anything but printable ASCII. */
static void check_replies(Bytes rest)
{
    nghttp2_hd_inflater *inflater = NULL;
    require(nghttp2_hd_inflate_new(&inflater) == 0);
    while (rest.size > 0) {
        require(rest.size >= FRAME_HEADER_SIZE);
        const uint8_t *frame = rest.data;
        const Bytes payload = {frame + FRAME_HEADER_SIZE,
                               frame[0] << 16 | frame[1] << 8 | frame[2]};
        const bool is_last = frame[4] & NGHTTP2_FLAG_END_STREAM;
        require(payload.size <= rest.size - FRAME_HEADER_SIZE);
        require(frame[3] != NGHTTP2_DATA || !is_last);
        require(frame[3] != NGHTTP2_HEADERS || check_headers(inflater, payload) == is_last);
        rest = (Bytes){payload.data + payload.size, rest.size - FRAME_HEADER_SIZE - payload.size};
    }
    nghttp2_hd_inflate_del(inflater);
}

static bool take_output(Client *client)
{
    Bytes output;
    while (http2_output(&output, client->http2)) {
        if (output.size == 0) {
            return true;
        }
        fwrite(output.data, 1, output.size, client->received);
        http2_written(client->http2, output.size);
    }
    return false;
}

static void hang_up(Client *client)
{
    http2_free(client->http2);
    client->http2 = NULL;
}

static void send_bytes(Client *client, const void *data, size_t size)
{
    if (!client->http2) {
        return;
    }
    const bool is_taken = http2_receive(client->http2, (Bytes){data, size});
    if (is_taken) {
        http2_advance(client->http2);
    }
    if (!is_taken || !take_output(client) || http2_is_over(client->http2)) {
        hang_up(client);
    }
}

static void send_frame(Client clients[CLIENTS], Part part)
{
    if (part.size < 3) {
        return;
    }
    const uint8_t *given = (const uint8_t *)part.data;
    const size_t size = part.size - 3;
    const uint8_t header[FRAME_HEADER_SIZE] = {size >> 16, size >> 8, size,
                                               given[0],   given[1],  [8] = given[2] & 0x7f};
    send_bytes(&clients[given[2] >> 7], header, sizeof header);
    send_bytes(&clients[given[2] >> 7], given + 3, size);
}

static void client_open(Client *client, Server *server)
{
    static const uint8_t settings[FRAME_HEADER_SIZE] = {[3] = NGHTTP2_SETTINGS};
    client->http2 = http2_new(server, "client");
    client->received = open_memstream(&client->replies, &client->size);
    require(client->http2 && client->received);
    send_bytes(client, NGHTTP2_CLIENT_MAGIC, NGHTTP2_CLIENT_MAGIC_LEN);
    send_bytes(client, settings, sizeof settings);
}

static void client_close(Client *client, bool says_goodbye)
{
    if (client->http2 && says_goodbye) {
        http2_say_goodbye(client->http2, "goodbye");
        (void)take_output(client);
    }
    hang_up(client);
    require(fclose(client->received) == 0);
    check_replies((Bytes){(const uint8_t *)client->replies, client->size});
    free(client->replies);
}

static void serve(const Service *service, const Parts *frames)
{
    Metric metrics[SERVER_METRIC_COUNT] = {0};
    Server server = {.service = service,
                     .origins = origins_new(service->writer),
                     .tokens = tokens,
                     .inboxes = {.max_message_size = MESSAGE_LIMIT, .max_held = MESSAGE_LIMIT},
                     .metrics = metrics};
    Client clients[CLIENTS];
    silt_error err;
    require_ok(places_new(&server.places, service->root, NULL, 0, &err), &err);
    for (size_t i = 0; i < CLIENTS; i++) {
        client_open(&clients[i], &server);
    }
    for (size_t i = 0; i < frames->count; i++) {
        send_frame(clients, frames->items[i]);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        client_close(&clients[i], i == 0);
    }
    require(server.inboxes.held == 0);
    inbox_pool_free(&server.inboxes);
    origins_free(server.origins);
    places_free(server.places);
}

static void check_request(const uint8_t *data, size_t size)
{
    char *bytes = calloc(size + 1, 1);
    require(bytes != NULL);
    memcpy(bytes, data, size);
    HttpRequest request;
    if (request_parse(&request, bytes, size) == HTTP_OK) {
        const char *method = request.is_head ? "HEAD " : "GET ";
        require(request_is_whole((const char *)data, size) && !strpbrk(request.path, " ?\r\n"));
        require(memcmp(data, method, strlen(method)) == 0 &&
                memcmp(data + strlen(method), request.path, strlen(request.path)) == 0);
    }
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && isalpha(data[0])) {
        check_request(data, size);
        return 0;
    }
    Parts frames = parts_cut(data, size);
    Lake lake = lake_open();
    Service service = service_open(&lake);
    serve(&service, &frames);
    service_close(&service, &lake);
    lake_close(&lake);
    parts_free(&frames);
    return 0;
}
