#include "service/request.h"

#include <string.h>

bool request_is_whole(const char *bytes, size_t size)
{
    return memmem(bytes, size, "\n\r\n", 3) || memmem(bytes, size, "\n\n", 2);
}

HttpStatus request_parse(HttpRequest *request, char *bytes, size_t size)
{
    *request = (HttpRequest){.is_head = strncmp(bytes, "HEAD ", strlen("HEAD ")) == 0};
    if (!request_is_whole(bytes, size)) {
        return HTTP_HEADERS_TOO_LARGE;
    }
    char *rest = bytes;
    rest[strcspn(rest, "\r\n")] = '\0';
    const char *method = strsep(&rest, " ");
    char *target = strsep(&rest, " ");
    if (!rest || strncmp(rest, "HTTP/1.", strlen("HTTP/1.")) != 0) {
        return HTTP_BAD_REQUEST;
    }
    if (strcmp(method, "GET") != 0 && !request->is_head) {
        return HTTP_METHOD_NOT_ALLOWED;
    }
    target[strcspn(target, "?")] = '\0';
    request->path = target;
    return HTTP_OK;
}
