/*
 * A command is a description, which drives parsing and help, and a function. Each lives in the file
 * of its name under commands/, and is listed in command.c.
 */
#ifndef SILT_CLI_COMMAND_H
#define SILT_CLI_COMMAND_H

#include "format.h"
#include "options.h"

typedef struct Session Session;

typedef enum Operands {
    OPERANDS_TABLE,
    OPERANDS_TABLE_FILES, /* one file or more */
    OPERANDS_FILE,
    OPERANDS_URL, /* of a database */
    OPERANDS_NONE
} Operands;

enum {
    MOST_COMMAND_OPTIONS = 20,
    MOST_REQUIRED_OPTIONS = 2
};

/* For an option that means more, or less, to one command than to the others. */
typedef struct OwnHelp {
    OptionId option;
    const char *help;
} OwnHelp;

typedef struct Command {
    const char *name;
    const char *summary;
    const char *details;  /* lines of at most 80 columns */
    const char *examples; /* likewise */
    Operands operands;
    OptionId options[MOST_COMMAND_OPTIONS + 1];   /* beside the common ones */
    OptionId required[MOST_REQUIRED_OPTIONS + 1]; /* each, or the option that it excludes */
    OwnHelp own_help;
    Result result;
    bool reads_log_once; /* as a rule */
    silt_status (*run)(Session *session, silt_error *err);
} Command;

extern const Command ALTER_COMMAND;
extern const Command APPEND_COMMAND;
extern const Command CHANGES_COMMAND;
extern const Command CHECKPOINT_COMMAND;
extern const Command COMMIT_COMMAND;
extern const Command CONVERT_COMMAND;
extern const Command CREATE_COMMAND;
extern const Command DELETE_COMMAND;
extern const Command FILES_COMMAND;
extern const Command HISTORY_COMMAND;
extern const Command INFO_COMMAND;
extern const Command LOG_COMMAND;
extern const Command OPTIMIZE_COMMAND;
extern const Command OVERWRITE_COMMAND;
extern const Command REPLICATE_COMMAND;
extern const Command RESTORE_COMMAND;
extern const Command SCAN_COMMAND;
extern const Command SERVE_COMMAND;
extern const Command SYNC_COMMAND;
extern const Command VACUUM_COMMAND;
extern const Command VERIFY_COMMAND;

/* In the order of the help, ending in NULL. */
extern const Command *const COMMANDS[];

/* NULL if there is none of that name. */
const Command *command_find(const char *name);
bool command_takes(const Command *command, OptionId option);
bool command_requires(const Command *command, OptionId option);

/* As they follow its name in a usage line: " TABLE FILE...". */
const char *command_operands(const Command *command);

typedef struct Usage {
    char text[80];
} Usage;

/* With all that it cannot do without: "silt delete TABLE --where SQL". */
Usage command_usage(const Command *command);

#endif
