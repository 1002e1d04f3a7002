/* smeter: finds the command. */
#include <signal.h>
#include <string.h>

#include "tools/cli.h"
#include "tools/commands.h"

static void print_usage(FILE *out)
{
    fputs("Usage: smeter COMMAND [OPTIONS]\n\n"
          "Counters and energy of any program. Under Slurm: srun --perf --power ./app\n\n",
          out);
    commands_print(out);
    fputs("\n`smeter COMMAND --help` says more; `smeter --version` gives the version.\n\n"
          "Example: smeter run --perf --power -- ./app\n",
          out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    /* `smeter help model dvfs` is `smeter model dvfs --help`. */
    if (strcmp(argv[1], "help") == 0 && argc > 2) {
        memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
        argv[argc - 1] = "--help";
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
    struct error err;
    const struct command_info *command = command_find(argv[1], &err);
    /* Ignored, it makes the kernel discard a child's status. `run` hands it on to its command. */
    if (strcmp(argv[1], "run") != 0)
        signal(SIGCHLD, SIG_DFL);
    return command ? cli_flush(command->run(argc - 1, argv + 1)) : cli_error("%s", err.text);
}
