/* smeter doctor: GPU settings that smeter has changed on this machine, and putting them back. */
#include <sys/stat.h>

#include "lib/config/state_dir.h"
#include "lib/gpu/control.h"
#include "lib/util/file.h"
#include "tools/cli.h"

static void print_help(void)
{
    puts("Usage: smeter doctor [OPTIONS]\n\n"
         "Shows the GPU settings that smeter has changed on this machine, and exits with 1 if any\n"
         "was left behind. Run it as the user who owns state_dir, usually root.\n");
    cli_print_option("--restore", "put back what was left behind");
    cli_print_option("--force", "with --restore: also what running steps hold");
    cli_print_option("--config=FILE", "use this smeter.yaml, as in the plugstack line");
    puts("\nExample: sudo smeter doctor --restore");
}

static int show_journal(int state_fd, const char *uuid)
{
    struct error err;
    struct journal *journal = journal_open(state_fd, uuid, &err);
    bool is_held = false;

    if (!journal) {
        cli_error("%s: %s", uuid, err.text);
        return EXIT_SOME_FAILED;
    }
    for (size_t i = 0; i < journal->holder_count; i++) {
        const struct holder *holder = &journal->holders[i];
        if (holder_is_alive(holder, state_fd)) {
            printf("%s is set for %s.%s, which is running\n", uuid, holder->job, holder->step);
            is_held = true;
        }
    }
    bool is_left = journal->touched && (!is_held || journal->is_out_of_line);
    if (is_left)
        printf("%s was left changed; run `smeter doctor --restore`\n", uuid);
    journal_close(journal);
    return is_left ? EXIT_SOME_FAILED : EXIT_DONE;
}

static int show(const char *state_dir)
{
    struct error err;
    glob_t journals;
    int status = EXIT_DONE;

    state_dir_find_journals(state_dir, &journals);
    int state_fd = journals.gl_pathc ? state_dir_open(state_dir, &err) : -1;
    if (!journals.gl_pathc)
        printf("No GPU setting is changed, by the journals in %s\n", state_dir);
    else if (state_fd < 0)
        status = cli_error("%s", err.text);
    for (size_t i = 0; state_fd >= 0 && i < journals.gl_pathc; i++)
        status |= show_journal(state_fd, state_dir_journal_uuid(journals.gl_pathv[i]));
    file_close(&state_fd);
    globfree(&journals);
    return status;
}

static int restore(const char *state_dir, bool force)
{
    struct text log = {0};

    umask(022);
    int status = control_release_all(state_dir, (struct release){force ? "*" : NULL, "*"}, &log);
    fputs(text_str(&log), stdout);
    text_free(&log);
    return status < 0 ? EXIT_SOME_FAILED : show(state_dir);
}

int command_doctor(int argc, char **argv)
{
    static const struct option options[] = {{"restore", no_argument, NULL, 'r'},
                                            {"force", no_argument, NULL, 'f'},
                                            {"config", required_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    static struct config config;
    const char *config_path = NULL;
    bool restores = false, force = false;

    for (int option; (option = cli_next_option(argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            print_help();
        if (option == 'h' || option == '?')
            return option == 'h' ? EXIT_DONE : EXIT_BAD_INPUT;
        restores |= option == 'r';
        force |= option == 'f';
        config_path = option == 'c' ? optarg : config_path;
    }
    if (optind < argc)
        return cli_error("doctor takes no argument, but got '%s'", argv[optind]);
    if (force && !restores)
        return cli_error("--force goes with --restore");
    int status = cli_load_config(&config, config_path);
    if (status == EXIT_DONE) {
        fputs(text_str(&config.warnings), stderr);
        status = restores ? restore(config.state_dir, force) : show(config.state_dir);
    }
    config_free(&config);
    return status;
}
