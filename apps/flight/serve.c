#include "flight/serve.h"

#include "flight/acceptor.h"

#define DEFAULT_MAX_MESSAGE_SIZE (128 << 20)
#define DEFAULT_MAX_CONNECTIONS 256

/* In milliseconds, beyond the lag: a client may say nothing while it waits for a commit. */
#define DEFAULT_IDLE_TIMEOUT 3600000

/* What all calls together may hold: some messages of the largest size, and room for small ones. */
#define MESSAGES_HELD 8
#define OTHER_BYTES_HELD (128 << 20)

static Metric metrics[SERVER_METRIC_COUNT] = {
    [COUNT_CONNECTIONS] = {.name = "silt_serve_connections",
                           .help = "Open connections.",
                           .kind = METRIC_GAUGE},
    [COUNT_CONNECTIONS_ACCEPTED] = {.name = "silt_serve_connections_accepted_total",
                                    .help = "Connections that were accepted.",
                                    .kind = METRIC_COUNTER},
    [COUNT_CONNECTIONS_REFUSED] = {.name = "silt_serve_connections_refused_total",
                                   .help = "Connections that were turned away at a limit.",
                                   .kind = METRIC_COUNTER},
    [COUNT_BYTES_RECEIVED] = {.name = "silt_serve_received_bytes_total",
                              .help = "Bytes of HTTP/2 from clients.",
                              .kind = METRIC_COUNTER},
    [COUNT_CALLS] = {.name = "silt_serve_calls_total",
                     .help = "Calls that began.",
                     .kind = METRIC_COUNTER},
    [COUNT_CALLS_FAILED] = {.name = "silt_serve_calls_failed_total",
                            .help = "Calls that failed or were cancelled.",
                            .kind = METRIC_COUNTER},
    [COUNT_CALLS_UNAUTHENTICATED] = {.name = "silt_serve_calls_unauthenticated_total",
                                     .help = "Failed calls that had no valid token.",
                                     .kind = METRIC_COUNTER},
    [COUNT_BACK_PRESSURE] = {.name = "silt_serve_back_pressure_total",
                             .help = "Calls that were turned back for want of memory.",
                             .kind = METRIC_COUNTER},
    [COUNT_REWINDS] = {.name = "silt_serve_rewinds_total",
                       .help = "Calls that were turned back with first.",
                       .kind = METRIC_COUNTER},
};

static int64_t or_default(int64_t limit, int64_t usual)
{
    return limit > 0 ? limit : usual;
}

static void set_limits(Server *server, const ServeOptions *options)
{
    /* gRPC cannot frame a longer message, and no process lives to see a longer timeout. */
    const size_t size =
        earlier(or_default(options->max_message_size, DEFAULT_MAX_MESSAGE_SIZE), UINT32_MAX);
    const int64_t usual_timeout =
        earlier(server->service->max_lag, NEVER / 4) + DEFAULT_IDLE_TIMEOUT;
    server->idle_timeout = earlier(or_default(options->idle_timeout, usual_timeout), NEVER / 2);
    server->inboxes.max_message_size = size;
    server->inboxes.max_held = MESSAGES_HELD * size + OTHER_BYTES_HELD;
}

static silt_status prepare(Server *server, const ServeOptions *options, silt_error *err)
{
    if (!options->tls_cert != !options->tls_key) {
        return FAIL_USAGE(err, "--tls-cert and --tls-key come together");
    }
    if (options->tls_cert) {
        TRY(transport_load_tls(&server->tls, options->tls_cert, options->tls_key, err));
    }
    if (options->token_file) {
        TRY(tokens_load(&server->tokens, options->token_file, err));
    }
    TRY(places_new(&server->places, server->service->root, options->allowed_stores,
                   options->allowed_store_count, err));
    set_limits(server, options);
    server->origins = origins_new(server->service->writer);
    return server->origins ? SILT_OK : FAIL_MEMORY(err);
}

static silt_status open_listener(Listener *listener, const ServeOptions *options, silt_error *err)
{
    const bool loopback_only = !options->token_file && !options->insecure;
    const silt_status status = service_listen(listener, options->listen, loopback_only, err);
    if (status == SILT_ERROR_USAGE && strstr(err->message, "loopback")) {
        const size_t size = strlen(err->message);
        snprintf(err->message + size, sizeof err->message - size,
                 "; to listen there, give --token-file, or else --insecure");
    }
    TRY(status);
    if (!listener->is_loopback && !options->token_file) {
        service_log(LOG_LEVEL_WARNING, "without --token-file, whoever reaches %s can write",
                    listener->address);
    } else if (!listener->is_loopback && !options->tls_cert) {
        service_log(LOG_LEVEL_WARNING, "without --tls-cert, tokens and rows travel in the clear");
    }
    return SILT_OK;
}

/* It was logged, and concerns one client. The last flush would make it the server's own. */
static void dismiss_failure(void *writer, const char *origin, const silt_origin_state *state)
{
    (void)state;
    (void)silt_writer_take_failure(writer, origin, NULL);
}

silt_status flight_serve(const Service *service, const ServeOptions *options, silt_error *err)
{
    Server server = {.service = service, .metrics = metrics};
    Listener listener;
    silt_status status = SILT_OK;
    SILT_TRY(prepare(&server, options, err));
    SILT_TRY(open_listener(&listener, options, err));
    service_publish(metrics, SERVER_METRIC_COUNT);
    service_set_trouble(NULL);
    service_announce("listening", listener.address);
    acceptor_run(&server, listener.fd,
                 or_default(options->max_connections, DEFAULT_MAX_CONNECTIONS));
    SILT_TRY(silt_writer_origins(service->writer, dismiss_failure, service->writer, err));
done:
    inbox_pool_free(&server.inboxes);
    origins_free(server.origins);
    places_free(server.places);
    tokens_free(server.tokens);
    SSL_CTX_free(server.tls);
    return status;
}
