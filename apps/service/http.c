#include "service/http.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/process.h"
#include "service/failure.h"
#include "service/request.h"

enum {
    MOST_CLIENTS = 32,
    MOST_REQUEST_BYTES = 8192,
    CLIENT_TIME_MS = 5000,
    ACCEPT_PAUSE_MS = 100
};

typedef enum Phase {
    PHASE_FREE,
    PHASE_READING,
    PHASE_WRITING,
    /* To close with input unread would reset the connection, and could lose the response. */
    PHASE_DRAINING
} Phase;

typedef struct Client {
    Phase phase;
    int fd;
    int64_t deadline;
    uint64_t arrival; /* counts the connections */
    char request[MOST_REQUEST_BYTES + 1];
    size_t received;
    char *response;
    size_t response_size;
    size_t sent;
} Client;

struct HttpServer {
    int listener;
    int stop_fd;
    pthread_t thread;
    HttpHandler handler;
    void *user;
    uint64_t arrivals;
    int64_t accept_from; /* a time */
    Client clients[MOST_CLIENTS];
};

static void drop(Client *client)
{
    if (client->phase != PHASE_FREE) {
        close(client->fd);
        free(client->response);
        *client = (Client){.phase = PHASE_FREE};
    }
}

static const char *reason_of(HttpStatus status)
{
    switch (status) {
    case HTTP_OK:
        return "OK";
    case HTTP_BAD_REQUEST:
        return "Bad Request";
    case HTTP_NOT_FOUND:
        return "Not Found";
    case HTTP_METHOD_NOT_ALLOWED:
        return "Method Not Allowed";
    case HTTP_HEADERS_TOO_LARGE:
        return "Request Header Fields Too Large";
    case HTTP_UNAVAILABLE:
        return "Service Unavailable";
    case HTTP_INTERNAL_ERROR:
        break;
    }
    return "Internal Server Error";
}

static bool prepare_response(const HttpServer *server, Client *client)
{
    char *text = NULL;
    size_t size = 0;
    FILE *body = open_memstream(&text, &size);
    if (!body) {
        return false;
    }
    HttpRequest request;
    HttpStatus status = request_parse(&request, client->request, client->received);
    if (status == HTTP_OK) {
        status = server->handler(body, request.path, server->user);
    }
    if (ftell(body) == 0) {
        fprintf(body, "%s\n", reason_of(status));
    }
    int length = -1;
    if (fclose(body) == 0) {
        length = asprintf(&client->response,
                          "HTTP/1.1 %d %s\r\n"
                          "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                          "Content-Length: %zu\r\n"
                          "Allow: GET, HEAD\r\n"
                          "Connection: close\r\n\r\n%s",
                          (int)status, reason_of(status), size, request.is_head ? "" : text);
    }
    free(text);
    if (length < 0) {
        client->response = NULL;
        return false;
    }
    client->response_size = (size_t)length;
    return true;
}

static bool must_wait(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

/* These three say whether the connection is to stay open. */
static bool read_request(const HttpServer *server, Client *client)
{
    const ssize_t count = recv(client->fd, client->request + client->received,
                               MOST_REQUEST_BYTES - client->received, 0);
    if (count <= 0) {
        return must_wait(count);
    }
    client->received += (size_t)count;
    if (client->received < MOST_REQUEST_BYTES &&
        !request_is_whole(client->request, client->received)) {
        return true;
    }
    client->phase = PHASE_WRITING;
    return prepare_response(server, client);
}

static bool write_response(Client *client)
{
    const ssize_t count = send(client->fd, client->response + client->sent,
                               client->response_size - client->sent, MSG_NOSIGNAL);
    if (count < 0) {
        return must_wait(count);
    }
    client->sent += (size_t)count;
    if (client->sent < client->response_size) {
        return true;
    }
    client->phase = PHASE_DRAINING;
    return shutdown(client->fd, SHUT_WR) == 0;
}

static bool drain(Client *client)
{
    const ssize_t count = recv(client->fd, client->request, MOST_REQUEST_BYTES, 0);
    return count > 0 || must_wait(count);
}

static bool advance(const HttpServer *server, Client *client)
{
    if (client->phase == PHASE_READING && !read_request(server, client)) {
        return false;
    }
    if (client->phase == PHASE_WRITING) {
        return write_response(client);
    }
    return client->phase != PHASE_DRAINING || drain(client);
}

/* The oldest client makes way, so that idle ones cannot lock a monitor out. A free one counts 0. */
static Client *make_room(HttpServer *server)
{
    Client *oldest = &server->clients[0];
    for (size_t i = 1; i < MOST_CLIENTS; i++) {
        if (server->clients[i].arrival < oldest->arrival) {
            oldest = &server->clients[i];
        }
    }
    drop(oldest);
    return oldest;
}

static void admit(HttpServer *server, int64_t now)
{
    const int fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        /* While descriptors are short the listener stays readable, and polling it would spin. */
        server->accept_from = must_wait(fd) ? now : now + ACCEPT_PAUSE_MS;
        return;
    }
    Client *client = make_room(server);
    client->phase = PHASE_READING;
    client->fd = fd;
    client->deadline = now + CLIENT_TIME_MS;
    client->arrival = ++server->arrivals;
}

enum {
    WATCH_LISTENER = MOST_CLIENTS,
    WATCH_STOP,
    WATCH_COUNT
};

static void wait_for_events(const HttpServer *server, struct pollfd *watches)
{
    const int64_t now = process_clock();
    const bool is_paused = now < server->accept_from;
    int64_t until = is_paused ? server->accept_from : INT64_MAX;
    for (size_t i = 0; i < MOST_CLIENTS; i++) {
        const Client *client = &server->clients[i];
        const bool is_open = client->phase != PHASE_FREE;
        watches[i] = (struct pollfd){.fd = is_open ? client->fd : -1,
                                     .events = client->phase == PHASE_WRITING ? POLLOUT : POLLIN};
        if (is_open && client->deadline < until) {
            until = client->deadline;
        }
    }
    watches[WATCH_LISTENER] =
        (struct pollfd){.fd = is_paused ? -1 : server->listener, .events = POLLIN};
    watches[WATCH_STOP] = (struct pollfd){.fd = server->stop_fd, .events = POLLIN};
    const int64_t left = until > now ? until - now : 0;
    poll(watches, WATCH_COUNT, until == INT64_MAX ? -1 : (int)left);
}

static void *run(void *argument)
{
    HttpServer *server = argument;
    struct pollfd watches[WATCH_COUNT];
    do {
        wait_for_events(server, watches);
        const int64_t now = process_clock();
        for (size_t i = 0; i < MOST_CLIENTS; i++) {
            Client *client = &server->clients[i];
            if ((watches[i].revents && !advance(server, client)) || now >= client->deadline) {
                drop(client);
            }
        }
        if (watches[WATCH_LISTENER].revents) {
            admit(server, process_clock());
        }
    } while (!watches[WATCH_STOP].revents);
    return NULL;
}

static void free_server(HttpServer *server)
{
    for (size_t i = 0; i < MOST_CLIENTS; i++) {
        drop(&server->clients[i]);
    }
    if (server->stop_fd >= 0) {
        close(server->stop_fd);
    }
    close(server->listener);
    free(server);
}

silt_status http_start(HttpServer **server, int listener, HttpHandler handler, void *user,
                       silt_error *err)
{
    HttpServer *made = calloc(1, sizeof *made);
    if (!made) {
        close(listener);
        return FAIL_MEMORY(err);
    }
    made->listener = listener;
    made->handler = handler;
    made->user = user;
    made->stop_fd = eventfd(0, EFD_CLOEXEC);
    const int cause = made->stop_fd < 0 ? errno : process_start_thread(&made->thread, run, made);
    if (cause != 0) {
        free_server(made);
        return FAIL(err, SILT_ERROR_IO, "cannot start the HTTP server: %s", strerror(cause));
    }
    *server = made;
    return SILT_OK;
}

void http_stop(HttpServer *server)
{
    if (server) {
        eventfd_write(server->stop_fd, 1);
        pthread_join(server->thread, NULL);
        free_server(server);
    }
}
