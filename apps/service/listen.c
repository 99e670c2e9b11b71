#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

#include "service/failure.h"
#include "service/service.h"

enum {
    MOST_HOST_BYTES = 255,
    MOST_PORT = 65535
};

static bool is_port(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && text[digits] == '\0' && strtol(text, NULL, 10) <= MOST_PORT;
}

static bool split_address(char *host, const char **port, const char *address)
{
    const char *colon = strrchr(address, ':');
    if (!colon || !is_port(colon + 1)) {
        return false;
    }
    size_t length = (size_t)(colon - address);
    if (length >= 2 && address[0] == '[' && colon[-1] == ']') {
        address++;
        length -= 2;
    } else if (memchr(address, ':', length)) {
        return false;
    }
    if (length == 0 || length > MOST_HOST_BYTES) {
        return false;
    }
    memcpy(host, address, length);
    host[length] = '\0';
    *port = colon + 1;
    return true;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET) {
        const struct in_addr host = ((const struct sockaddr_in *)address)->sin_addr;
        return ntohl(host.s_addr) >> 24 == IN_LOOPBACKNET;
    }
    const struct in6_addr *host = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(host) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

static bool describe(Listener *listener)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[64];
    char port[8];
    if (getsockname(listener->fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return false;
    }
    snprintf(listener->address, sizeof listener->address, strchr(host, ':') ? "[%s]:%s" : "%s:%s",
             host, port);
    return true;
}

/* Gives 0, or the cause as errno does. */
static int listen_at(Listener *listener, const struct addrinfo *place)
{
    const int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return errno;
    }
    *listener = (Listener){.fd = fd, .is_loopback = is_loopback(place->ai_addr)};
    /* A restart need not wait for the last run's connections to time out. */
    const int on = 1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        describe(listener)) {
        return 0;
    }
    const int cause = errno;
    close(fd);
    listener->fd = -1;
    return cause;
}

static silt_status listen_at_first(Listener *listener, const struct addrinfo *places,
                                   const char *address, bool loopback_only, silt_error *err)
{
    int cause = 0;
    /* A port that is taken is not tried on the name's other addresses: clients could find either.
     */
    for (const struct addrinfo *place = places; place && cause != EADDRINUSE;
         place = place->ai_next) {
        if (loopback_only && !is_loopback(place->ai_addr)) {
            continue;
        }
        cause = listen_at(listener, place);
        if (cause == 0) {
            return SILT_OK;
        }
    }
    if (cause == 0) {
        return FAIL_USAGE(err, "%s is not a loopback address", address);
    }
    return FAIL(err, SILT_ERROR_IO, "cannot listen on %s: %s", address, strerror(cause));
}

silt_status service_listen(Listener *listener, const char *address, bool loopback_only,
                           silt_error *err)
{
    *listener = (Listener){.fd = -1};
    char host[MOST_HOST_BYTES + 1];
    const char *port = NULL;
    if (!split_address(host, &port, address)) {
        return FAIL_USAGE(err,
                          "cannot listen on \"%s\": an address is HOST:PORT or [IPV6]:PORT, such "
                          "as 127.0.0.1:47470",
                          address);
    }
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *places = NULL;
    const int code = getaddrinfo(host, port, &hints, &places);
    if (code != 0) {
        return FAIL(err, SILT_ERROR_IO, "cannot listen on %s: %s", address, gai_strerror(code));
    }
    const silt_status status = listen_at_first(listener, places, address, loopback_only, err);
    freeaddrinfo(places);
    return status;
}
