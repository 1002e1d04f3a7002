/* smeter: finds the command. */
#include <string.h>

#include "tools/cli.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} commands[] = {
    {"run", command_run, "measure a command, without Slurm"},
    {"list", command_list, "show what can be measured on this machine"},
    {"doctor", command_doctor, "find GPU settings that were left behind, and put them back"},
    {"report", command_report, "print a table of the records in result directories"},
};

static void print_usage(FILE *out)
{
    fputs("Usage: smeter COMMAND [OPTIONS]\n\n"
          "Counters and energy of any program. Under Slurm: srun --perf --power ./app\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].help);
    fputs("\n`smeter COMMAND --help` says more; `smeter --version` gives the version.\n", out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return cli_flush(EXIT_DONE);
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts(PACKAGE_STRING);
        return cli_flush(EXIT_DONE);
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return cli_flush(commands[i].run(argc - 1, argv + 1));
    return cli_error("unknown command '%s'; see `smeter --help`", argv[1]);
}
