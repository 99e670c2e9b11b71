/* What other tools call silt's commands and options. They are suggested, never accepted. */
#ifndef SILT_CLI_SYNONYMS_H
#define SILT_CLI_SYNONYMS_H

#include "command.h"

/* NULL if the word is no synonym. */
const Command *synonym_of_command(const char *word);

/* OPTION_NONE unless the name is a synonym of an option that the command takes. */
OptionId synonym_of_option(const Command *command, const char *name, size_t length);

#endif
