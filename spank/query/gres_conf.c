#include "spank/query/gres_conf.h"

#include <ctype.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/util/file.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_INCLUDE_DEPTH = 8,
    MAX_FILES_READ = 256
};

enum key {
    NODE_NAME,
    NAME,
    TYPE,
    FILE_PATTERN,
    MULTIPLE_FILES,
    AUTODETECT,
    CORES,
    KEY_COUNT
};

struct reader {
    struct gres_conf *conf;
    const char *node;
    char dir[PATH_MAX];
    bool has_own_detect; /* a node's own line beats the file's default, wherever it stands */
    bool is_incomplete;
    unsigned files_read;
};

static void read_file(struct reader *reader, const char *name, int depth);

/* Splits KEY=VALUE words in place. There may be blanks around '=', and quotes around a value. */
static void split(char *line, const char *values[KEY_COUNT])
{
    static const char *const keys[KEY_COUNT] = {"NodeName",      "Name",       "Type", "File",
                                                "MultipleFiles", "AutoDetect", "Cores"};

    for (char *equals; (equals = strchr(line, '='));) {
        *equals = '\0';
        const char *key = str_trim(line);
        char *value = equals + 1 + strspn(equals + 1, " \t");
        bool is_quoted = *value == '"';
        value += is_quoted;
        line = value + strcspn(value, is_quoted ? "\"" : " \t\r");
        if (*line)
            *line++ = '\0';
        for (size_t i = 0; i < KEY_COUNT; i++)
            if (strcasecmp(key, keys[i]) == 0)
                values[i] = value;
    }
}

/* MultipleFiles is one GPU or slice, whose first file is the board's. */
static void add_files(struct gres_conf *conf, const char *const values[KEY_COUNT])
{
    const char *pattern = values[FILE_PATTERN] ? values[FILE_PATTERN] : values[MULTIPLE_FILES];
    void *paths = pattern ? slurm_hostlist_create(pattern) : NULL;

    for (char *path;
         paths && conf->file_count < MAX_GRES_FILES && (path = slurm_hostlist_shift(paths));) {
        struct gres_file *file = &conf->files[conf->file_count++];
        STR_COPY(file->type, values[TYPE] ? values[TYPE] : "");
        STR_COPY(file->path, path);
        free(path);
        if (!values[FILE_PATTERN])
            break;
    }
    if (paths)
        slurm_hostlist_destroy(paths);
}

static bool names_node(const char *pattern, const char *node)
{
    void *hosts = slurm_hostlist_create(pattern);
    bool found = hosts && slurm_hostlist_find(hosts, node) >= 0;

    if (hosts)
        slurm_hostlist_destroy(hosts);
    return found;
}

static void read_line(struct reader *reader, char *line, int depth)
{
    static const char include[] = "include";
    const char *values[KEY_COUNT] = {NULL};

    line[strcspn(line, "#")] = '\0';
    line = str_trim(line);
    if (strncasecmp(line, include, strlen(include)) == 0 &&
        isblank((unsigned char)line[strlen(include)])) {
        read_file(reader, str_trim(line + strlen(include)), depth + 1);
        return;
    }
    split(line, values);
    if (values[NODE_NAME] && !names_node(values[NODE_NAME], reader->node))
        return;
    bool is_own = values[NODE_NAME] || values[NAME];
    if (values[AUTODETECT] && (is_own || !reader->has_own_detect)) {
        STR_COPY(reader->conf->detect, values[AUTODETECT]);
        reader->has_own_detect = is_own;
    }
    if (values[NAME] && strcasecmp(values[NAME], "gpu") == 0) {
        add_files(reader->conf, values);
        reader->conf->names_cores |= values[CORES] != NULL;
    }
}

static void read_file(struct reader *reader, const char *name, int depth)
{
    char path[PATH_MAX];
    struct text content = {0};

    str_format(path, sizeof path, "%s/%s", *name == '/' ? "" : reader->dir, name);
    if (depth > MAX_INCLUDE_DEPTH || ++reader->files_read > MAX_FILES_READ ||
        file_load(path, MAX_FILE_BYTES, &content) < 0)
        reader->is_incomplete = true;
    for (char *joint = content.data; joint && (joint = strstr(joint, "\\\n"));)
        memmove(joint, joint + 2, strlen(joint + 2) + 1);
    for (char *rest = content.data, *line; (line = strsep(&rest, "\n"));)
        read_line(reader, line, depth);
    text_free(&content);
}

void gres_conf_read(struct gres_conf *conf, const char *node)
{
    const char *slurm_conf = getenv("SLURM_CONF");
    const char *slash = slurm_conf ? strrchr(slurm_conf, '/') : NULL;
    struct reader reader = {.conf = conf, .node = node, .dir = "/etc/slurm"};

    if (slash)
        str_format(reader.dir, sizeof reader.dir, "%.*s", (int)(slash - slurm_conf), slurm_conf);
    STR_COPY(conf->detect, "off");
    read_file(&reader, "gres.conf", 0);
    for (char *c = conf->detect; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (reader.is_incomplete)
        STR_COPY(conf->detect, "unknown");
}
