/* Stands in for the command, around the targets of `silt serve` and `silt replicate`. */
#ifndef SILT_FUZZ_SERVICE_H
#define SILT_FUZZ_SERVICE_H

#include "lake.h"
#include "service/service.h"

/* With a writer on the lake, which commits only when it is flushed. */
Service service_open(const Lake *lake);

/* Commits what the writer will take, and verifies the lake. */
void service_close(Service *service, const Lake *lake);

#endif
