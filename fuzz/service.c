#include "service.h"

#include <stdarg.h>

#define HOUR 3600000

Service service_open(const Lake *lake)
{
    Service service = {.context = lake->context, .root = LAKE_ROOT, .max_lag = HOUR};
    silt_writer_options options = SILT_WRITER_OPTIONS_INIT;
    options.has_max_lag = true;
    options.max_lag = service.max_lag;
    silt_error err;
    require_ok(silt_writer_open(&service.writer, lake->context, LAKE_ROOT, &options, &err), &err);
    return service;
}

void service_close(Service *service, const Lake *lake)
{
    silt_error err;
    (void)silt_writer_flush(service->writer, &err);
    silt_writer_free(service->writer);
    lake_verify(lake);
}

/* The line is made all the same, so that a bad argument is caught. */
void service_log(LogLevel level, const char *format, ...)
{
    (void)level;
    char line[SILT_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
}

void service_hide(const char *secret)
{
    (void)secret;
}

void service_publish(Metric *metrics, size_t count)
{
    (void)metrics, (void)count;
}

bool service_is_stopping(void)
{
    return false;
}

int service_stop_fd(void)
{
    return -1;
}
