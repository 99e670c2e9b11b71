/* Takes a reply as it comes: its headers, and its body into a buffer or the request's window. */
#ifndef SILT_STORE_CLOUD_RECEIVER_H
#define SILT_STORE_CLOUD_RECEIVER_H

#include "store/cloud/message.h"

typedef struct Receiver {
    HttpReply *reply;
    Window window;
    int64_t received;  /* bytes of headers and body */
    int64_t position;  /* in the object, of the next byte of the body */
    size_t filled;     /* of the window */
    bool has_enough;   /* the transfer was stopped because the window is full */
    const char *fault; /* why it was stopped otherwise */
} Receiver;

/* Each line of the head, with the blank one; then the body. False if the transfer is to stop. */
bool receiver_take_header(Receiver *receiver, Slice bytes);
bool receiver_take_body(Receiver *receiver, Slice bytes);

/* After a transfer that ended well: whether the window got all that the object has for it. */
bool receiver_finish(Receiver *receiver);

#endif
