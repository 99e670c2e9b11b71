/* The head of a monitor's HTTP/1.1 request, of which only the first line matters. */
#ifndef SILT_SERVICE_REQUEST_H
#define SILT_SERVICE_REQUEST_H

#include "service/http.h"

typedef struct HttpRequest {
    bool is_head;
    const char *path; /* without its query; NULL unless the request can be served */
} HttpRequest;

bool request_is_whole(const char *bytes, size_t size);

/* Cuts up the bytes, which a NUL follows. Gives HTTP_OK, or the status that refuses them. */
HttpStatus request_parse(HttpRequest *request, char *bytes, size_t size);

#endif
