#include "help.h"

enum {
    OPTION_WIDTH = 27
};

static void print_overview(FILE *out)
{
    fputs("silt reads Delta Lake tables, writes them, and keeps them in step with changes.\n"
          "\n"
          "Usage: silt COMMAND [ARGUMENT]... [OPTION]...\n"
          "\n"
          "Commands:\n",
          out);
    for (const Command *const *command = COMMANDS; *command; command++) {
        fprintf(out, "  %-12s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n"
          "A TABLE is a folder, or a file, s3, az, abfss or gs URL. A FILE is local, and is\n"
          "CSV, JSON Lines, Parquet or Arrow IPC, told by its content; - is standard input.\n"
          "\n"
          "Examples:\n"
          "  silt append orders orders.csv\n"
          "  silt sync orders changes.csv --key id\n"
          "  silt scan orders\n"
          "\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage, 3 conflict with another writer,\n"
          "4 the table needs a feature that silt lacks.\n"
          "\n"
          "`silt COMMAND --help` describes a command; `silt --version` names this release.\n",
          out);
}

const char *help_of_option(const Command *command, OptionId option)
{
    if (option == command->own_help.option) {
        return command->own_help.help;
    }
    return option == OPTION_FORMAT ? format_choices(command->result) : OPTIONS[option].help;
}

static void print_options(FILE *out, const Command *command, const OptionId *ids)
{
    for (; *ids != OPTION_NONE; ids++) {
        const Option *option = &OPTIONS[*ids];
        char usage[OPTION_WIDTH + 1];
        snprintf(usage, sizeof usage, "%s %s", option->name,
                 option->placeholder ? option->placeholder : "");
        fprintf(out, "  %-*s %s\n", OPTION_WIDTH, usage, help_of_option(command, *ids));
    }
}

static void print_command(FILE *out, const Command *command)
{
    fprintf(out, "%s.\n\nUsage: %s [OPTION]...\n\n%s\nOptions:\n", command->summary,
            command_usage(command).text, command->details);
    print_options(out, command, command->options);
    if (command->result != RESULT_NONE) {
        print_options(out, command, OUTPUT_OPTIONS);
    }
    print_options(out, command, COMMON_OPTIONS);
    fprintf(out, "\nExamples:\n%s", command->examples);
}

void help_print(FILE *out, const Command *command)
{
    if (command) {
        print_command(out, command);
    } else {
        print_overview(out);
    }
}
