/*
 * Options may stand anywhere, even before the command, so an option's name alone decides whether it
 * takes a value. Whether the command takes the option is checked at the end.
 */
#include "arguments.h"

#include <stdlib.h>

#include "nearest.h"
#include "service/failure.h"
#include "service/secrets.h"
#include "synonyms.h"

static bool is(const char *word, const char *text)
{
    return word && strcmp(word, text) == 0;
}

static silt_status find_command(const Command **command, const char *word, silt_error *err)
{
    *command = command_find(word);
    if (*command) {
        return SILT_OK;
    }
    Nearest nearest = {.typed = word, .length = strlen(word)};
    nearest_offer(&nearest, "help");
    for (const Command *const *known = COMMANDS; *known; known++) {
        nearest_offer(&nearest, (*known)->name);
    }
    const Command *synonym = synonym_of_command(word);
    const char *meant = synonym ? synonym->name : nearest.word;
    if (meant) {
        return FAIL_USAGE(err, "unknown command \"%s\"; did you mean %s?", word, meant);
    }
    return FAIL_USAGE(err, "unknown command \"%s\"; see `silt --help`", word);
}

static silt_status refuse_option(const Command *command, const char *name, size_t length,
                                 silt_error *err)
{
    Nearest nearest = {.typed = name, .length = length};
    nearest_offer(&nearest, "--help");
    for (OptionId id = OPTION_NONE + 1; id < OPTION_COUNT; id++) {
        if (!command || command_takes(command, id)) {
            nearest_offer(&nearest, OPTIONS[id].name);
        }
    }
    const OptionId synonym = command ? synonym_of_option(command, name, length) : OPTION_NONE;
    const char *meant = synonym != OPTION_NONE ? OPTIONS[synonym].name : nearest.word;
    if (meant) {
        return FAIL_USAGE(err, "unknown option %.*s; did you mean %s?", (int)length, name, meant);
    }
    if (!command) {
        return FAIL_USAGE(err, "unknown option %.*s; see `silt --help`", (int)length, name);
    }
    return FAIL_USAGE(err, "%s has no option %.*s; see `silt %s --help`", command->name,
                      (int)length, name, command->name);
}

/* Reads the option at `*cursor`, and moves that on to its value if this is a word of its own. */
static silt_status read_option(Arguments *args, char *const **cursor, silt_error *err)
{
    const char *word = **cursor;
    const size_t length = strcspn(word, "=");
    const OptionId id = option_find(word, length);
    if (id == OPTION_NONE) {
        return refuse_option(args->command, word, length, err);
    }
    const Option *option = &OPTIONS[id];
    const char *text = word[length] == '=' ? word + length + 1 : NULL;
    if (option->kind == VALUE_NONE && text) {
        return FAIL_USAGE(err, "%s takes no value", option->name);
    }
    if (option->kind != VALUE_NONE && !text) {
        text = *++*cursor;
        if (!text || strncmp(text, "--", 2) == 0) {
            return FAIL_USAGE(err, "%s needs a value: %s %s", option->name, option->name,
                              option->placeholder);
        }
    }
    return value_parse(&args->values[id], option, text ? text : "", err);
}

static silt_status add_file(Arguments *args, const char *word, silt_error *err)
{
    for (size_t i = 0; is(word, "-") && i < args->file_count; i++) {
        if (is(args->files[i], "-")) {
            return FAIL_USAGE(err, "standard input (-) can be read only once");
        }
    }
    const char **files = reallocarray(args->files, args->file_count + 1, sizeof *files);
    if (!files) {
        return FAIL_MEMORY(err);
    }
    files[args->file_count++] = word;
    args->files = files;
    return SILT_OK;
}

/* The name of the operand that has to come next, or NULL if there are enough. */
static const char *missing_operand(const Arguments *args)
{
    const Operands operands = args->command->operands;
    if ((operands == OPERANDS_TABLE || operands == OPERANDS_TABLE_FILES) && !args->table) {
        return "TABLE";
    }
    if ((operands == OPERANDS_FILE || operands == OPERANDS_TABLE_FILES) && args->file_count == 0) {
        return "FILE";
    }
    return operands == OPERANDS_URL && !args->url ? "POSTGRES_URL" : NULL;
}

/* `before` is the option whose value the word follows, if any. */
static silt_status refuse_operand(const Command *command, const char *word, OptionId before,
                                  silt_error *err)
{
    if (before != OPTION_NONE && OPTIONS[before].kind != VALUE_NONE) {
        return FAIL_USAGE(
            err,
            "unexpected argument \"%s\"; if it is part of the value of %s, put all that in quotes",
            word, OPTIONS[before].name);
    }
    return FAIL_USAGE(err, "unexpected argument \"%s\"; usage: %s%s", word,
                      command_usage(command).text,
                      command->result == RESULT_ROWS ? " [--output FILE]" : "");
}

static silt_status read_operand(Arguments *args, char *word, OptionId before, silt_error *err)
{
    const Command *command = args->command;
    if (!command) {
        return find_command(&args->command, word, err);
    }
    if (word[0] == '\0') {
        return FAIL_USAGE(err, "an empty argument names no table or file");
    }
    if (args->url) {
        /* The word is not repeated: the shell may have split it off a password. */
        return FAIL_USAGE(err, "unexpected argument after POSTGRES_URL; quote one that has spaces");
    }
    if (!missing_operand(args) && command->operands != OPERANDS_TABLE_FILES) {
        return refuse_operand(command, word, before, err);
    }
    if (command->operands == OPERANDS_URL) {
        args->url = word;
        return SILT_OK;
    }
    if (command->operands != OPERANDS_FILE && !args->table) {
        args->table = word;
        return is(word, "-") ? FAIL_USAGE(err, "standard input (-) cannot be the table") : SILT_OK;
    }
    return add_file(args, word, err);
}

static silt_status check_operands(const Arguments *args, silt_error *err)
{
    const char *missing = missing_operand(args);
    if (missing) {
        return FAIL_USAGE(err, "%s is missing; usage: %s", missing,
                          command_usage(args->command).text);
    }
    return SILT_OK;
}

static silt_status check_required(const Arguments *args, const Option *option, silt_error *err)
{
    const Command *command = args->command;
    if (!command_takes(command, option->excludes)) {
        return FAIL_USAGE(err, "%s needs %s", command->name, option->name);
    }
    if (!args->values[option->excludes].given) {
        return FAIL_USAGE(err, "%s needs %s or %s", command->name, option->name,
                          OPTIONS[option->excludes].name);
    }
    return SILT_OK;
}

static silt_status check_option(const Arguments *args, OptionId id, silt_error *err)
{
    const Command *command = args->command;
    const Option *option = &OPTIONS[id];
    if (!args->values[id].given) {
        return command_requires(command, id) ? check_required(args, option, err) : SILT_OK;
    }
    if (!command_takes(command, id)) {
        return refuse_option(command, option->name, strlen(option->name), err);
    }
    if (option->needs != OPTION_NONE && !args->values[option->needs].given) {
        return FAIL_USAGE(err, "%s needs %s", option->name, OPTIONS[option->needs].name);
    }
    if (args->values[option->excludes].given) {
        return FAIL_USAGE(err, "give %s or %s, not both", option->name,
                          OPTIONS[option->excludes].name);
    }
    return SILT_OK;
}

static silt_status parse_run(Arguments *args, char *const *words, silt_error *err)
{
    bool options_ended = false;
    OptionId before = OPTION_NONE;
    for (; *words; words++) {
        if (options_ended || (*words)[0] != '-' || is(*words, "-")) {
            TRY(read_operand(args, *words, before, err));
            before = OPTION_NONE;
        } else if (is(*words, "--")) {
            options_ended = true;
        } else {
            before = option_find(*words, strcspn(*words, "="));
            TRY(read_option(args, &words, err));
        }
    }
    if (!args->command) {
        return FAIL_USAGE(err, "a command is missing; see `silt --help`");
    }
    for (OptionId id = OPTION_NONE + 1; id < OPTION_COUNT; id++) {
        TRY(check_option(args, id, err));
    }
    return check_operands(args, err);
}

/* --help wins over any mistake beside it, since that is when people ask for it. */
static bool find_help(Arguments *args, char *const *words)
{
    bool asked = false;
    const Command *topic = NULL;
    for (; *words && !is(*words, "--"); words++) {
        asked = asked || is(*words, "--help") || is(*words, "-h");
        topic = topic ? topic : command_find(*words);
    }
    args->command = asked ? topic : NULL;
    return asked;
}

static silt_status parse_request(Arguments *args, char *const *words, silt_error *err)
{
    *args = (Arguments){.request = REQUEST_HELP};
    if (find_help(args, words)) {
        return SILT_OK;
    }
    if (is(words[0], "help")) {
        return !words[1] || is(words[1], "help") ? SILT_OK
                                                 : find_command(&args->command, words[1], err);
    }
    /* With anything after it, --version is the option that picks a version of a table. */
    if (is(words[0], "--version") && !words[1]) {
        args->request = REQUEST_VERSION;
        return SILT_OK;
    }
    args->request = REQUEST_RUN;
    return parse_run(args, words, err);
}

silt_status arguments_parse(Arguments *args, char *const *words, silt_error *err)
{
    const silt_status status = parse_request(args, words, err);
    if (status != SILT_OK) {
        /* A message repeats the word at fault, which may hold a password. So it is made again. */
        for (char *const *word = words; *word; word++) {
            secrets_blot_password(*word);
        }
        arguments_free(args);
        parse_request(args, words, err);
    }
    return status;
}

void arguments_free(Arguments *args)
{
    for (OptionId id = OPTION_NONE; id < OPTION_COUNT; id++) {
        value_free(&args->values[id]);
    }
    free((void *)args->files);
}
