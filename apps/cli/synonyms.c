#include "synonyms.h"

#include <string.h>

static const struct {
    const char *word;
    const Command *command;
} COMMAND_SYNONYMS[] = {
    {"merge", &SYNC_COMMAND},       {"upsert", &SYNC_COMMAND},      {"update", &SYNC_COMMAND},
    {"insert", &APPEND_COMMAND},    {"load", &APPEND_COMMAND},      {"import", &APPEND_COMMAND},
    {"write", &APPEND_COMMAND},     {"select", &SCAN_COMMAND},      {"query", &SCAN_COMMAND},
    {"read", &SCAN_COMMAND},        {"cat", &SCAN_COMMAND},         {"head", &SCAN_COMMAND},
    {"export", &SCAN_COMMAND},      {"describe", &INFO_COMMAND},    {"schema", &INFO_COMMAND},
    {"compact", &OPTIMIZE_COMMAND}, {"rollback", &RESTORE_COMMAND},
};

static const struct {
    const char *name;
    OptionId option;
} OPTION_SYNONYMS[] = {
    {"--filter", OPTION_WHERE},   {"--predicate", OPTION_WHERE},
    {"--select", OPTION_COLUMNS}, {"-n", OPTION_LIMIT},
    {"-o", OPTION_OUTPUT},        {"-f", OPTION_FORMAT},
    {"-k", OPTION_KEY},           {"--primary-key", OPTION_KEY},
    {"--sep", OPTION_DELIMITER},  {"--separator", OPTION_DELIMITER},
    {"--property", OPTION_SET},   {"--port", OPTION_LISTEN},
    {"--host", OPTION_LISTEN},
};

const Command *synonym_of_command(const char *word)
{
    for (size_t i = 0; i < sizeof COMMAND_SYNONYMS / sizeof *COMMAND_SYNONYMS; i++) {
        if (strcmp(COMMAND_SYNONYMS[i].word, word) == 0) {
            return COMMAND_SYNONYMS[i].command;
        }
    }
    return NULL;
}

OptionId synonym_of_option(const Command *command, const char *name, size_t length)
{
    for (size_t i = 0; i < sizeof OPTION_SYNONYMS / sizeof *OPTION_SYNONYMS; i++) {
        const char *synonym = OPTION_SYNONYMS[i].name;
        const OptionId option = OPTION_SYNONYMS[i].option;
        if (strlen(synonym) == length && memcmp(synonym, name, length) == 0 &&
            command_takes(command, option)) {
            return option;
        }
    }
    return OPTION_NONE;
}
