#include "spank/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/util/file.h"
#include "lib/util/sysroot.h"
#include "lib/util/trust.h"

int state_dir_open(const struct config *config, struct error *err)
{
    if (file_make_dirs(config->state_dir, 0755) < 0)
        return FAIL(err, "cannot make state_dir '%s': %s", config->state_dir, strerror(errno));
    if (trust_check(config->state_dir, err) < 0)
        return FAIL(err, "state_dir: %s", err->text);
    int fd = open(config->state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, "cannot open state_dir '%s': %s", config->state_dir, strerror(errno));
    return fd;
}

void state_dir_remove(const struct config *config, const char *pattern)
{
    char below[NAME_MAX + 2];
    struct error unused;
    glob_t files;

    if (trust_check(config->state_dir, &unused) < 0 ||
        !str_format(below, sizeof below, "/%s", pattern))
        return;
    sysroot_glob(config->state_dir, below, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
}
