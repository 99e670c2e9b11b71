/* Turns IPC messages into rows, however they were framed. Errors do not name the input. */
#ifndef SILT_IPC_DECODER_H
#define SILT_IPC_DECODER_H

#include "column/column.h"
#include "ipc/body.h"
#include "ipc/format.h"

/* It points into itself and into the metadata, so neither may move. */
typedef struct IpcMessage {
    Flat flat;
    int kind; /* IPC_HEADER_... */
    FlatTable header;
    size_t body_size; /* as declared */
} IpcMessage;

silt_status ipc_message_parse(IpcMessage *message, Slice metadata, silt_error *err);

/* Freed by mem_release. */
typedef struct IpcDecoder IpcDecoder;

/* In a file all dictionaries are read before any batch, so none may replace another. */
typedef enum IpcOrder {
    IPC_IN_ORDER,
    IPC_DICTIONARIES_FIRST
} IpcOrder;

/* `schema` is the header of a stream's first message, or comes from a file's footer. */
silt_status ipc_decoder_new(IpcDecoder **out, Runtime *rt, FlatTable schema, IpcOrder order,
                            silt_error *err);
const Field *ipc_decoder_schema(const IpcDecoder *decoder);

/*
 * Takes a dictionary or a batch, once the rows of the one before are all taken. The body may have
 * any alignment, and its owner is retained; the metadata is not needed afterwards.
 */
silt_status ipc_decoder_put(IpcDecoder *decoder, const IpcMessage *message, IpcBytes body,
                            silt_error *err);

/* The next piece of the batch that was put last, or NULL. */
silt_status ipc_decoder_take(Column **batch, IpcDecoder *decoder, silt_error *err);

/* For a footer, or a message without its body, before it is read from the input of that name. */
silt_status ipc_check_metadata_size(size_t size, const char *name, silt_error *err);

#endif
