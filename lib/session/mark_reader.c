#include "lib/session/mark_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/session/mark_file.h"
#include "lib/util/clock.h"
#include "lib/util/file.h"

enum {
    MAX_MARKS = 10000000,
    MAX_ROUND_BYTES = 1 << 20,
    MAX_LINE_BYTES = 256,
    KEPT_BYTES = 1 << 16
};

static const double POLL_PERIOD_S = 0.02;

/* A file's time comes from the kernel's tick, which is at most this long. */
static const double TICK_S = 0.01;

struct mailbox {
    int fd, receipt_fd;
    off_t read_bytes, freed_bytes;
};

struct mark_reader {
    const char *dir;
    int dir_fd, signal_fd;
    double round_began_at;
    size_t round_bytes, mark_count;
    bool is_flooded, was_overwritten, was_removed;
    char *buffer;
    size_t task_count;
    struct mailbox boxes[];
};

/*
 * dnotify, because closing an inotify descriptor takes some 10 ms, and many steps would use up
 * the few that the job's user may have. SIGURG does no harm wherever it ends up.
 */
static void watch(struct mark_reader *r)
{
    struct f_owner_ex this_thread = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGURG);
    if (pthread_sigmask(SIG_BLOCK, &signals, NULL) == 0 &&
        fcntl(r->dir_fd, F_SETSIG, SIGURG) == 0 &&
        fcntl(r->dir_fd, F_NOTIFY, DN_MODIFY | DN_MULTISHOT) == 0 &&
        fcntl(r->dir_fd, F_SETOWN_EX, &this_thread) == 0)
        r->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int make_file(const struct mark_reader *r, size_t task, const char *suffix)
{
    char path[sizeof(struct mark_path) + sizeof MARK_RECEIPT_SUFFIX];

    str_format(path, sizeof path, "%s%s", mark_file_path(r->dir, task).text, suffix);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int make_files(struct mark_reader *r, const char *dir, size_t task_count)
{
    if (mkdir(dir, 0700) < 0)
        return -1;
    r->dir = dir;
    r->dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (size_t task = 0; task < task_count; task++) {
        struct mailbox *box = &r->boxes[r->task_count++];
        box->fd = make_file(r, task, "");
        box->receipt_fd = make_file(r, task, MARK_RECEIPT_SUFFIX);
        if (box->fd < 0 || box->receipt_fd < 0 || flock(box->receipt_fd, LOCK_EX | LOCK_NB) < 0)
            return -1;
    }
    return 0;
}

struct mark_reader *mark_reader_create(const char *dir, size_t task_count, struct error *err)
{
    struct mark_reader *r = calloc(1, sizeof *r + task_count * sizeof *r->boxes);

    if (r)
        r->dir_fd = r->signal_fd = -1;
    if (!r || !(r->buffer = malloc(MAX_ROUND_BYTES + 1)) || make_files(r, dir, task_count) < 0) {
        error_set(err, "cannot make files in /dev/shm: %s", strerror(errno));
        mark_reader_destroy(r);
        return NULL;
    }
    watch(r);
    return r;
}

void mark_reader_destroy(struct mark_reader *r)
{
    if (!r)
        return;
    file_close(&r->dir_fd);
    file_close(&r->signal_fd);
    for (size_t task = 0; task < r->task_count; task++) {
        file_close(&r->boxes[task].fd);
        file_close(&r->boxes[task].receipt_fd);
    }
    if (r->dir)
        mark_dir_remove(r->dir);
    free(r->buffer);
    free(r);
}

int mark_reader_fd(const struct mark_reader *r)
{
    return r->signal_fd;
}

double mark_reader_due(const struct mark_reader *r)
{
    return r->signal_fd < 0 ? r->round_began_at + POLL_PERIOD_S : INFINITY;
}

void mark_reader_begin_round(struct mark_reader *r)
{
    struct signalfd_siginfo unused;

    if (r->signal_fd >= 0 && read(r->signal_fd, &unused, sizeof unused) < 0 && errno != EAGAIN)
        file_close(&r->signal_fd);
    r->round_began_at = clock_now();
    r->round_bytes = 0;
}

/* From here on no task waits, and no write wakes us. */
static void give_up(struct mark_reader *r)
{
    r->is_flooded = true;
    file_close(&r->dir_fd);
    file_close(&r->signal_fd);
    for (size_t task = 0; task < r->task_count; task++)
        file_close(&r->boxes[task].receipt_fd);
}

/* Makes a string of the buffer's whole lines, and returns its length. */
static size_t keep_lines(struct mark_reader *r, size_t length, bool is_last)
{
    const char *newline = memrchr(r->buffer, '\n', length);
    size_t whole = newline ? (size_t)(newline + 1 - r->buffer) : 0;

    if (!is_last && length - whole <= MAX_LINE_BYTES)
        length = whole;
    for (size_t i = 0; i < length; i++) {
        r->mark_count += r->buffer[i] == '\n' || i + 1 == length;
        if (!r->buffer[i])
            r->buffer[i] = '?';
    }
    r->buffer[length] = '\0';
    return length;
}

bool mark_reader_read(struct mark_reader *r, size_t task, bool is_last, struct mark_lines *lines)
{
    struct mailbox *box = &r->boxes[task];
    struct stat info;

    if (fstat(box->fd, &info) < 0)
        return false;
    r->was_removed |= info.st_nlink == 0;
    if (!r->is_flooded && info.st_size < box->read_bytes) {
        r->was_overwritten = true;
        box->read_bytes = box->freed_bytes = 0;
    }
    size_t unread = (size_t)(info.st_size - box->read_bytes);
    if (!r->is_flooded && (unread > MAX_ROUND_BYTES - r->round_bytes || r->mark_count > MAX_MARKS))
        give_up(r);
    if (r->is_flooded && ftruncate(box->fd, 0) < 0)
        file_close(&box->fd);
    ssize_t count =
        r->is_flooded || !unread ? 0 : pread(box->fd, r->buffer, unread, box->read_bytes);
    size_t length = count > 0 ? keep_lines(r, (size_t)count, is_last) : 0;
    if (!length)
        return false;
    double written_at = (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec * 1e-9;
    *lines = (struct mark_lines){r->buffer, fmax(0, clock_unix() - written_at - TICK_S)};
    r->round_bytes += length;
    box->read_bytes += (off_t)length;
    return true;
}

/* The files keep their sizes, which the writers go by, but not their memory. */
void mark_reader_confirm(struct mark_reader *r, size_t task)
{
    struct mailbox *box = &r->boxes[task];

    if (ftruncate(box->receipt_fd, box->read_bytes) < 0)
        file_close(&box->receipt_fd);
    if (box->read_bytes - box->freed_bytes < KEPT_BYTES)
        return;
    if (fallocate(box->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, box->read_bytes) == 0)
        box->freed_bytes = box->read_bytes;
}

bool mark_reader_is_flooded(const struct mark_reader *r)
{
    return r->is_flooded;
}

void mark_reader_note(const struct mark_reader *r, struct notes *notes)
{
    if (r->is_flooded)
        notes_add(notes, NOTE_INCOMPLETE, ABOUT_REGIONS,
                  "too many marks (1 MiB at once, or 10 million in all): all regions were closed "
                  "then, and later marks ignored; mark outside the innermost loops");
    if (r->was_overwritten)
        notes_add(notes, NOTE_INCOMPLETE, ABOUT_REGIONS,
                  "$" MARKS_VARIABLE " was overwritten, so marks may be lost; append, with >>");
    if (r->was_removed)
        notes_add(notes, NOTE_INCOMPLETE, ABOUT_REGIONS,
                  "$" MARKS_VARIABLE " was removed during the run, so marks may be lost");
}
