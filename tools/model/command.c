#include "tools/model/command.h"

#include <string.h>

#include "tools/cli.h"
#include "tools/model/kind.h"
#include "tools/suggest.h"
#if __has_include("tools/model/dgemm.h")
#include "tools/model/dgemm.h"
#endif

static const struct model_kind *const kinds[] = {
#if __has_include("tools/model/dgemm.h")
    &dgemm_kind,
#endif
    NULL};

static void print_help(void)
{
    puts("Usage: smeter model SUBCOMMAND [OPTIONS]\n\n"
         "Fits a model to measurements, or predicts with one.\n");
    for (size_t i = 0; kinds[i]; i++)
        printf("  %-9s%s\n", kinds[i]->name, kinds[i]->help);
}

int command_model(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"help", no_argument, NULL, 'h'}, {0}};
    struct words names = {0};
    char title[32];

    for (int option; (option = cli_next_option(argc, argv, "+:h", options)) != -1;) {
        if (option == 'h')
            print_help();
        if (option != 'c')
            return option == 'h' ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    if (optind == argc)
        return cli_error("which model? See `smeter model --help`");
    argv += optind;
    argc -= optind;
    optind = 0;
    for (size_t i = 0; kinds[i]; i++)
        if (strcmp(argv[0], kinds[i]->name) == 0) {
            str_format(title, sizeof title, "model %s", argv[0]);
            argv[0] = title;
            return kinds[i]->command(argc, argv);
        }
    for (size_t i = 0; kinds[i]; i++)
        words_add(&names, kinds[i]->name);
    cli_error("unknown subcommand 'model %s'; %s", argv[0], suggest(argv[0], &names).text);
    words_free(&names);
    return EXIT_BAD_INPUT;
}
