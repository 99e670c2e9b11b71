#include "store/cloud/http.h"

#include <curl/curl.h>
#include <pthread.h>
#include <sys/socket.h>

#include "store/cloud/receiver.h"

#define POLL_MILLIS 25
#define LOCAL_CONNECT_MILLIS 1000
#define SLOW_REPLY_MILLIS 900000
#define GRACE_MICROS (3 * MICROS_PER_SECOND)
/* Each KiB earns a transfer another second, so one that only trickles meets a deadline too. */
#define MIN_BYTES_PER_SECOND 1024
/* S3 closes a connection after about 20 idle seconds, and a request sent just then is in doubt. */
#define MAX_IDLE_SECONDS 15L

/* The open sockets belong to `multi`, which also lets us wait in short steps. */
struct Connection {
    pid_t process;
    CURLM *multi;
    CURL *easy;
};

typedef struct Transfer {
    Http *http;
    const HttpRequest *request;
    Receiver receiver;
    Connection *connection;
    struct curl_slist *headers;
    int sendings;
    int64_t cancelled_at; /* 0 until a cancellation is seen */
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
} Transfer;

static CURLcode curl_start_result;

static void start_curl(void)
{
    curl_start_result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

silt_status http_init(Http *http, Allocator *mem, const Options *options, CloudHost host,
                      silt_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    if (curl_start_result != CURLE_OK) {
        return FAIL(err, SILT_ERROR_IO, "libcurl: %s", curl_easy_strerror(curl_start_result));
    }
    if (option_flag(options, OPTION_ALLOW_INVALID_CERTIFICATES)) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED,
                    "allow_invalid_certificates: silt always verifies certificates; name the "
                    "server's authority with the storage option ca_file");
    }
    http->mem = mem;
    http->host = host;
    http->proxy = options->values[OPTION_PROXY];
    http->proxy_excludes = options->values[OPTION_PROXY_EXCLUDES];
    http->connect_timeout = option_number(options, OPTION_CONNECT_TIMEOUT, 5000);
    http->stall_timeout = option_number(options, OPTION_TIMEOUT, 20000);
    http->max_retries = option_number(options, OPTION_MAX_RETRIES, 10);
    http->retry_timeout = option_number(options, OPTION_RETRY_TIMEOUT, 30000);
    http->first_backoff = option_number(options, OPTION_FIRST_BACKOFF, 50);
    http->max_backoff = option_number(options, OPTION_MAX_BACKOFF, 5000);
    http->trust.file = options->values[OPTION_CA_FILE];
    if (http->connect_timeout == 0 || http->stall_timeout == 0) {
        return FAIL(err, SILT_ERROR_USAGE, "timeout and connect_timeout must be above 0");
    }
    return SILT_OK;
}

/* In the child of a fork, closing a connection would end the parent's TLS session. */
static void close_connection(void *object)
{
    Connection *connection = object;
    if (connection->process == getpid()) {
        curl_easy_cleanup(connection->easy);
        curl_multi_cleanup(connection->multi);
    }
}

void http_free(Http *http)
{
    for (size_t i = 0; i < MAX_IDLE_CONNECTIONS; i++) {
        mem_release(http->idle[i]);
    }
    trust_free(&http->trust);
}

static silt_status take_connection(Connection **out, Http *http, silt_error *err)
{
    const pid_t process = getpid();
    for (size_t i = 0; i < MAX_IDLE_CONNECTIONS; i++) {
        *out = http->idle[i] ? atomic_exchange(&http->idle[i], NULL) : NULL;
        if (*out && (*out)->process == process) {
            return SILT_OK;
        }
        mem_release(*out);
    }
    *out = mem_object(http->mem, sizeof **out, close_connection);
    TRY(allocated(*out, err));
    **out = (Connection){process, curl_multi_init(), curl_easy_init()};
    if (!(*out)->multi || !(*out)->easy) {
        mem_release(*out);
        *out = NULL;
    }
    return allocated(*out, err);
}

static void return_connection(Http *http, Connection *connection)
{
    curl_easy_reset(connection->easy);
    for (size_t i = 0; i < MAX_IDLE_CONNECTIONS; i++) {
        Connection *none = NULL;
        if (atomic_compare_exchange_strong(&http->idle[i], &none, connection)) {
            return;
        }
    }
    mem_release(connection);
}

static curl_socket_t on_socket(void *state, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)state, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/*
 * When a reused connection dies without a reply, libcurl sends the request again and says nothing.
 * A conditional put would then take its own first try for another writer's, so that is stopped.
 */
static int on_sending(void *state, char *remote, char *local, int remote_port, int local_port)
{
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    Transfer *transfer = state;
    transfer->receiver.reply->was_sent = true;
    return ++transfer->sendings == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t on_header(char *data, size_t one, size_t size, void *receiver)
{
    (void)one;
    return receiver_take_header(receiver, slice_make(data, size)) ? size : 0;
}

static size_t on_body(char *data, size_t one, size_t size, void *receiver)
{
    (void)one;
    return receiver_take_body(receiver, slice_make(data, size)) ? size : 0;
}

static silt_status add_header(Transfer *transfer, Buffer *line, Field header, silt_error *err)
{
    if (strpbrk(header.value, "\r\n")) {
        return FAIL(err, SILT_ERROR_USAGE, "the value for the header %s has a line break",
                    header.name);
    }
    line->size = 0;
    buffer_printf(line, "%s: %s", header.name, header.value);
    const char *text = buffer_text(line);
    TRY(buffer_check(line, err));
    struct curl_slist *longer = curl_slist_append(transfer->headers, text);
    TRY(allocated(longer, err));
    transfer->headers = longer;
    return SILT_OK;
}

static silt_status set_url_and_headers(Transfer *transfer, silt_error *err)
{
    const HttpRequest *request = transfer->request;
    CURL *easy = transfer->connection->easy;
    Buffer text = buffer_make(transfer->http->mem);
    silt_status status = SILT_OK;

    buffer_printf(&text, "http%s://%s", request->target.is_secure ? "s" : "", request->target.host);
    request_append_target(&text, request);
    text.failed |= curl_easy_setopt(easy, CURLOPT_URL, buffer_text(&text)) != CURLE_OK;
    text.failed |= request->headers.failed;
    /* An empty value removes libcurl's own header, which here would cost a round trip. */
    SILT_TRY(add_header(transfer, &text, (Field){"Expect", ""}, err));
    for (size_t i = 0; i < request->headers.count; i++) {
        SILT_TRY(add_header(transfer, &text, request->headers.items[i], err));
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
done:
    buffer_free(&text);
    return status;
}

static void set_method(CURL *easy, const HttpRequest *request)
{
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body.data) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.data);
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)(256 * KIB));
    } else if (strcmp(request->method, "HEAD") == 0) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (request->window.length > 64 * KIB) {
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)(256 * KIB));
    }
}

static silt_status prepare(Transfer *transfer, silt_error *err)
{
    Http *http = transfer->http;
    const HttpRequest *request = transfer->request;
    CURL *easy = transfer->connection->easy;
    const int64_t connect_timeout =
        MIN(http->connect_timeout, request->is_local ? LOCAL_CONNECT_MILLIS : INT32_MAX);

    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "silt/" SILT_VERSION_TEXT);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_NODELAY, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, MAX_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)connect_timeout);
    curl_easy_setopt(easy, CURLOPT_PROXY, request->is_local ? "" : http->proxy);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, http->proxy_excludes);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_socket);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    if (curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending) != CURLE_OK) {
        return FAIL(err, SILT_ERROR_UNSUPPORTED, "silt needs libcurl 7.80 or later");
    }
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &transfer->receiver);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer->receiver);
    set_method(easy, request);
    TRY(set_url_and_headers(transfer, err));
    return request->target.is_secure ? trust_apply(&http->trust, easy, err) : SILT_OK;
}

silt_status http_check_cancel(const Http *http, const HttpRequest *request, silt_error *err)
{
    if (!request->ignores_cancel && http->host.is_cancelled(http->host.state)) {
        return FAIL(err, SILT_ERROR_CANCELLED, "cancelled");
    }
    return SILT_OK;
}

typedef struct Pace {
    int64_t start;
    int64_t last_move;
    int64_t bytes;
} Pace;

/* Until the request is on its way, libcurl keeps the deadline. */
static bool is_overdue(Pace *pace, const Transfer *transfer)
{
    const int64_t now = clock_steady_micros() / MICROS_PER_MILLI;
    if (transfer->sendings == 0 || pace->start == 0) {
        *pace = (Pace){now, now, 0};
    }
    curl_off_t sent = 0;
    curl_easy_getinfo(transfer->connection->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    if (sent + transfer->receiver.received != pace->bytes) {
        pace->bytes = sent + transfer->receiver.received;
        pace->last_move = now;
    }
    const int64_t timeout = transfer->http->stall_timeout;
    const int64_t earned = pace->bytes * 1000 / MIN_BYTES_PER_SECOND +
                           (transfer->request->is_slow ? SLOW_REPLY_MILLIS : 0);
    return now - pace->last_move > timeout || now - pace->start > timeout + earned;
}

static silt_status check_cancel(Transfer *transfer, silt_error *err)
{
    if (http_check_cancel(transfer->http, transfer->request, NULL) == SILT_OK) {
        return SILT_OK;
    }
    const int64_t now = clock_steady_micros();
    transfer->cancelled_at = transfer->cancelled_at ? transfer->cancelled_at : now;
    const bool has_grace = transfer->request->is_decisive && transfer->sendings > 0 &&
                           now - transfer->cancelled_at < GRACE_MICROS;
    return has_grace ? SILT_OK : http_check_cancel(transfer->http, transfer->request, err);
}

static silt_status run(Transfer *transfer, silt_error *err)
{
    CURLM *multi = transfer->connection->multi;
    CURLMcode code = curl_multi_add_handle(multi, transfer->connection->easy);
    Pace pace = {0};
    int running = 0;
    while (code == CURLM_OK && (code = curl_multi_perform(multi, &running)) == CURLM_OK) {
        const CURLMsg *message = curl_multi_info_read(multi, &running);
        if (message || is_overdue(&pace, transfer)) {
            transfer->result = message ? message->data.result : CURLE_OPERATION_TIMEDOUT;
            return SILT_OK;
        }
        TRY(check_cancel(transfer, err));
        code = curl_multi_poll(multi, NULL, 0, POLL_MILLIS, NULL);
    }
    return FAIL(err, SILT_ERROR_IO, "libcurl: %s", curl_multi_strerror(code));
}

/* libcurl's own detail is shown for TLS alone: elsewhere it can quote a URL. */
static silt_status explain(Transfer *transfer, silt_error *err)
{
    HttpReply *reply = transfer->receiver.reply;
    const char *host = transfer->request->target.host;
    const char *cause = curl_easy_strerror(transfer->result);
    reply->may_pass = true;
    switch (transfer->result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        reply->may_pass = false;
        return FAIL(err, SILT_ERROR_IO,
                    "%s: %s; a private authority can be named with the storage option ca_file",
                    host, transfer->detail);
    case CURLE_SSL_CONNECT_ERROR:
        cause = transfer->detail[0] ? transfer->detail : cause;
        reply->may_pass = !strstr(cause, "wrong version number");
        break;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_SSL_CACERT_BADFILE:
        reply->may_pass = false;
        break;
    case CURLE_OPERATION_TIMEDOUT:
        cause = reply->was_sent ? "timed out waiting for the reply" : "timed out connecting";
        break;
    case CURLE_GOT_NOTHING:
    case CURLE_ABORTED_BY_CALLBACK:
        cause = "the connection closed without a reply";
        break;
    case CURLE_OK:
    case CURLE_PARTIAL_FILE:
        cause = "the reply ends early";
        break;
    default:
        cause = transfer->receiver.fault ? transfer->receiver.fault : cause;
    }
    return FAIL(err, SILT_ERROR_IO, "%s: %s", host, cause);
}

static silt_status conclude(Transfer *transfer, silt_error *err)
{
    Receiver *receiver = &transfer->receiver;
    TRY(buffer_check(&receiver->reply->headers, err));
    TRY(buffer_check(&receiver->reply->body, err));
    const bool has_ended = transfer->result == CURLE_OK || receiver->has_enough;
    return has_ended && receiver_finish(receiver) ? SILT_OK : explain(transfer, err);
}

silt_status http_send(HttpReply *reply, Http *http, const HttpRequest *request, silt_error *err)
{
    Transfer transfer = {http, request, .receiver = {reply, request->window, .received = 0}};
    silt_status status = SILT_OK;
    reply_free(reply);
    TRY(http_check_cancel(http, request, err));
    TRY(take_connection(&transfer.connection, http, err));
    SILT_TRY(prepare(&transfer, err));
    SILT_TRY(run(&transfer, err));
    SILT_TRY(conclude(&transfer, err));
done:
    curl_multi_remove_handle(transfer.connection->multi, transfer.connection->easy);
    return_connection(http, transfer.connection);
    curl_slist_free_all(transfer.headers);
    return status;
}
