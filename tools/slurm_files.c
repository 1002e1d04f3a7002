#include "tools/slurm_files.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/util/file.h"
#include "tools/memory.h"
#include "tools/path.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_FILES = 1024,
    MAX_INCLUDE_DEPTH = 8
};

struct reader {
    struct slurm_files *files;
    void (*take)(struct slurm_files *files, const struct words *words, const char *place);
    unsigned files_read;
};

static char *beside(const char *file, const char *name)
{
    int dir_length = *name == '/' ? 0 : (int)(path_base(file) - file);

    return must_format("%.*s%s", dir_length, file, name);
}

static void read_file(struct reader *reader, const char *path, unsigned depth);

static void read_included(struct reader *reader, const char *from, const char *name, unsigned depth)
{
    char *pattern = beside(from, name);
    glob_t found = {0};

    if (depth < MAX_INCLUDE_DEPTH && glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            read_file(reader, found.gl_pathv[i], depth + 1);
    globfree(&found);
    free(pattern);
}

/* Both files have words, comments behind a '#', and lines that include others. */
static void read_file(struct reader *reader, const char *path, unsigned depth)
{
    struct text content = {0};
    unsigned number = 0;

    if (++reader->files_read > MAX_FILES)
        return;
    if (file_load(path, MAX_FILE_BYTES, &content) < 0) {
        if (errno != ENOENT && !*reader->files->unreadable.text)
            error_set(&reader->files->unreadable, "cannot read '%s': %s", path, strerror(errno));
        text_free(&content);
    }
    for (char *rest = content.data, *line; (line = strsep(&rest, "\n"));) {
        struct words words = {0};

        number++;
        line[strcspn(line, "#")] = '\0';
        words_split(&words, line, " \t\r");
        if (words.count > 1 && strcasecmp(words.items[0], "include") == 0) {
            read_included(reader, path, words.items[1], depth);
        } else if (words.count) {
            char *place = must_format("%s:%u", path, number);
            reader->take(reader->files, &words, place);
            free(place);
        }
        words_free(&words);
    }
    text_free(&content);
}

/* Slurm takes a key in any case, spaces around the '=', and quotes around the value. */
static void take_value(const struct words *words, const char *key, char **value)
{
    struct text line = {0};

    if (strncasecmp(words->items[0], key, strlen(key)) != 0)
        return;
    words_join(words, " ", &line);
    const char *rest = text_str(&line) + strlen(key);
    rest += strspn(rest, " ");
    if (*rest == '=') {
        rest += strspn(rest, "= \"");
        free(*value);
        *value = must(strndup(rest, strcspn(rest, " \"")));
    }
    text_free(&line);
}

static void take_setting(struct slurm_files *files, const struct words *words, const char *place)
{
    (void)place;
    take_value(words, "PlugStackConfig", &files->plugstack);
    take_value(words, "PluginDir", &files->plugin_dir);
}

static void take_plugin(struct slurm_files *files, const struct words *words, const char *place)
{
    for (size_t i = 0; i < words->count && i < 2; i++) {
        if (strcmp(path_base(words->items[i]), "smeter.so") == 0) {
            struct plugstack_line *line = APPEND(files->lines, files->line_count);
            line->place = must_copy(place);
            words_add_all(&line->words, words);
            return;
        }
    }
}

static char *find_slurm_conf(void)
{
    const char *named = getenv("SLURM_CONF");
    char *srun = path_find_program("srun");
    struct words places = {0};
    char *found = named && *named ? must_copy(named) : NULL;

    if (srun) {
        char *real = path_absolute(srun);
        words_add_format(&places, "%.*s../etc/slurm.conf", (int)(path_base(real) - real), real);
        free(real);
    }
    /* The last is where slurmd keeps its copy on a cluster without configuration files. */
    words_add_list(&places, WORDS("/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"));
    for (size_t i = 0; !found && i < places.count; i++)
        if (access(places.items[i], F_OK) == 0)
            found = strstr(places.items[i], "/../") ? path_absolute(places.items[i])
                                                    : must_copy(places.items[i]);
    words_free(&places);
    free(srun);
    return found;
}

void slurm_files_read(struct slurm_files *files)
{
    *files = (struct slurm_files){.slurm_conf = find_slurm_conf()};
    if (!files->slurm_conf)
        return;
    if (access(files->slurm_conf, F_OK) < 0)
        error_set(&files->unreadable, "cannot read SLURM_CONF '%s': %s", files->slurm_conf,
                  strerror(errno));
    read_file(&(struct reader){files, take_setting, 0}, files->slurm_conf, 0);
    char *named = files->plugstack;
    files->plugstack = beside(files->slurm_conf, named && *named ? named : "plugstack.conf");
    free(named);
    read_file(&(struct reader){files, take_plugin, 0}, files->plugstack, 0);
}

const char *slurm_files_config(const struct slurm_files *files)
{
    const char *path = files->line_count ? words_value(&files->lines->words, "config") : NULL;

    return path && *path ? path : NULL;
}

void slurm_files_free(struct slurm_files *files)
{
    for (size_t i = 0; i < files->line_count; i++) {
        free(files->lines[i].place);
        words_free(&files->lines[i].words);
    }
    free(files->lines);
    free(files->slurm_conf);
    free(files->plugstack);
    free(files->plugin_dir);
}
