#include "command.h"

#include <stdio.h>
#include <string.h>

const Command *const COMMANDS[] = {
    &SYNC_COMMAND,      &SERVE_COMMAND,
    &REPLICATE_COMMAND, &APPEND_COMMAND,
    &OVERWRITE_COMMAND, &DELETE_COMMAND,
    &COMMIT_COMMAND,    &CREATE_COMMAND,
    &ALTER_COMMAND,     &SCAN_COMMAND,
    &CHANGES_COMMAND,   &INFO_COMMAND,
    &FILES_COMMAND,     &HISTORY_COMMAND,
    &LOG_COMMAND,       &VERIFY_COMMAND,
    &OPTIMIZE_COMMAND,  &VACUUM_COMMAND,
    &RESTORE_COMMAND,   &CHECKPOINT_COMMAND,
    &CONVERT_COMMAND,   NULL,
};

const Command *command_find(const char *name)
{
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            return *command;
        }
    }
    return NULL;
}

static bool is_listed(const OptionId *list, OptionId option)
{
    for (; *list != OPTION_NONE; list++) {
        if (*list == option) {
            return true;
        }
    }
    return false;
}

bool command_takes(const Command *command, OptionId option)
{
    return is_listed(command->options, option) || is_listed(COMMON_OPTIONS, option) ||
           (command->result != RESULT_NONE && is_listed(OUTPUT_OPTIONS, option));
}

bool command_requires(const Command *command, OptionId option)
{
    return is_listed(command->required, option);
}

const char *command_operands(const Command *command)
{
    static const char *const USAGES[] = {
        [OPERANDS_TABLE] = " TABLE", [OPERANDS_TABLE_FILES] = " TABLE FILE...",
        [OPERANDS_FILE] = " FILE",   [OPERANDS_URL] = " POSTGRES_URL",
        [OPERANDS_NONE] = "",
    };
    return USAGES[command->operands];
}

Usage command_usage(const Command *command)
{
    Usage usage;
    snprintf(usage.text, sizeof usage.text, "silt %s%s", command->name, command_operands(command));
    for (const OptionId *id = command->required; *id != OPTION_NONE; id++) {
        const size_t used = strlen(usage.text);
        snprintf(usage.text + used, sizeof usage.text - used, " %s %s", OPTIONS[*id].name,
                 OPTIONS[*id].placeholder);
    }
    return usage;
}
