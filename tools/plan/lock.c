/* The lock only keeps two drivers from queueing a run: try_dir.h keeps it from running twice. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/util/clock.h"
#include "lib/util/file.h"
#include "tools/memory.h"
#include "tools/plan/driver.h"

/* A look by lock_holder holds the lock for a moment. */
static const double LOOK_S = 0.02;

static int open_file(const struct campaign *campaign, int flags)
{
    char *path = must_format("%s/lock", campaign->state_dir);
    int fd = open(path, flags | O_CLOEXEC, 0666);

    free(path);
    return fd;
}

int lock_open(const struct campaign *campaign, struct error *err)
{
    int fd = open_file(campaign, O_RDWR | O_CREAT);

    return fd < 0 ? FAIL(err, "cannot write to '%s': %s", campaign->state_dir, strerror(errno))
                  : fd;
}

/* Where the file system has no locks, everybody gets it. */
static bool is_refused(int fd, int kind)
{
    return flock(fd, kind | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

bool lock_take(int fd)
{
    char host[128] = "";
    char holder[160];

    if (is_refused(fd, LOCK_EX)) {
        clock_sleep(LOOK_S);
        if (is_refused(fd, LOCK_EX))
            return false;
    }
    gethostname(host, sizeof host - 1);
    str_format(holder, sizeof holder, "process %d on %s\n", (int)getpid(), host);
    if (ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0)
        file_write_all(fd, holder, strlen(holder));
    return true;
}

struct error lock_holder(const struct campaign *campaign)
{
    int fd = open_file(campaign, O_RDONLY);
    struct error holder = {""};

    if (fd >= 0 && is_refused(fd, LOCK_SH) &&
        (file_pread_string(fd, holder.text, sizeof holder.text) < 0 || !*holder.text))
        error_set(&holder, "another process");
    file_close(&fd);
    return holder;
}
