/* Questions to the controller, each asked as seldom as its answer allows. */
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "lib/util/clock.h"
#include "lib/util/file.h"
#include "lib/util/install.h"
#include "spank/monitor/monitor.h"

enum {
    MAX_ANSWER_BYTES = 1 << 20
};

static bool read_kept(int state_fd, const char *name, double keep_s, struct text *answer)
{
    int fd = openat(state_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    bool is_fresh = fd >= 0 && fstat(fd, &info) == 0 &&
                    fabs(clock_unix() - (double)info.st_mtime) < keep_s &&
                    file_read_all(fd, MAX_ANSWER_BYTES, answer) == 0;

    file_close(&fd);
    return is_fresh;
}

int query_slurm(int state_fd, const char *name, double keep_s, const char *const question[3],
                double wait_s, struct text *answer)
{
    char program[PATH_MAX];
    const char *const argv[] = {program, question[0], question[1], question[2], NULL};
    struct error unused;

    if (state_fd >= 0 && read_kept(state_fd, name, keep_s, answer))
        return 0;
    text_free(answer);
    install_path(SMETER_LIBEXEC_DIR "/smeter-slurm-query", program);
    if (child_capture(argv, wait_s, answer, &unused) != 0 || answer->failed)
        return -1;
    if (state_fd >= 0)
        file_replace(state_fd, name, answer, false);
    return 0;
}
