#include "store/cloud/receiver.h"

#include "store/cloud/words.h"

#define MAX_HEADER_BYTES (256 * KIB)
/* A page of a listing is the largest: 5,000 long names with their metadata. */
#define MAX_BODY_BYTES (64 * MIB)
#define MAX_ERROR_BYTES MIB

static bool has_window(const Receiver *receiver)
{
    return receiver->window.out && reply_is_ok(receiver->reply);
}

/* A server may ignore the range, and send the whole object with status 200. */
static void locate_body(Receiver *receiver)
{
    HttpReply *reply = receiver->reply;
    Slice range = slice_of(reply_header(reply, "content-range"));
    if (reply->status != 206 && range.size == 0) {
        receiver->position = 0;
        reply->object_size = words_number(slice_of(reply_header(reply, "content-length")));
        return;
    }
    words_take_prefix(&range, "bytes ");
    receiver->position = words_number(words_cut(&range, '-'));
    words_cut(&range, '/');
    reply->object_size = words_number(range);
    if (receiver->position < 0 || receiver->position > receiver->window.offset ||
        reply->object_size < 0) {
        receiver->fault = "the reply is not the range that was asked for";
    }
}

bool receiver_take_header(Receiver *receiver, Slice bytes)
{
    HttpReply *reply = receiver->reply;
    Slice line = words_trim(bytes);
    receiver->received += (int64_t)bytes.size;
    if (slice_starts_with(line, slice_of("HTTP/"))) {
        words_cut(&line, ' ');
        reply->status = (int)words_number(words_cut(&line, ' '));
        reply->headers.size = 0;
    } else if (line.size == 0 && has_window(receiver)) {
        locate_body(receiver);
    } else if (reply->headers.size + bytes.size > MAX_HEADER_BYTES ||
               memchr(bytes.data, '\0', bytes.size)) {
        receiver->fault = "the headers of the reply are malformed or too long";
    } else if (line.size > 0) {
        buffer_append_slice(&reply->headers, words_cut(&line, ':'));
        buffer_append_byte(&reply->headers, '\0');
        buffer_append_slice(&reply->headers, words_trim(line));
        buffer_append_byte(&reply->headers, '\0');
    }
    return !receiver->fault && !reply->headers.failed;
}

/* False once the rest is of no use. Without a size from the headers, the rest must be counted. */
static bool fill_window(Receiver *receiver, Slice bytes)
{
    const Window *window = &receiver->window;
    const int64_t early = MAX(window->offset - receiver->position, 0);
    receiver->position += (int64_t)bytes.size;
    bytes = slice_skip(bytes, MIN((size_t)early, bytes.size));
    const size_t count = MIN(bytes.size, window->length - receiver->filled);
    memcpy(window->out + receiver->filled, bytes.data, count);
    receiver->filled += count;
    receiver->has_enough = count < bytes.size && receiver->position < receiver->reply->object_size;
    return !receiver->has_enough;
}

bool receiver_take_body(Receiver *receiver, Slice bytes)
{
    HttpReply *reply = receiver->reply;
    receiver->received += (int64_t)bytes.size;
    if (has_window(receiver)) {
        return fill_window(receiver, bytes);
    }
    if (reply->body.size + bytes.size > (reply_is_ok(reply) ? MAX_BODY_BYTES : MAX_ERROR_BYTES)) {
        receiver->fault = "the reply is too long";
        return false;
    }
    buffer_append_slice(&reply->body, bytes);
    return !reply->body.failed;
}

bool receiver_finish(Receiver *receiver)
{
    HttpReply *reply = receiver->reply;
    if (!has_window(receiver)) {
        return true;
    }
    if (reply->object_size < 0) {
        /* A body that ends only by the closing of its connection could have been cut anywhere. */
        if (!reply_header(reply, "transfer-encoding")[0]) {
            return false;
        }
        reply->object_size = receiver->position;
    }
    const int64_t available = MAX(reply->object_size - receiver->window.offset, 0);
    return receiver->filled == MIN((size_t)available, receiver->window.length);
}
