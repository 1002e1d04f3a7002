#include "lib/gpu/lease.h"

#include <string.h>
#include <sys/socket.h>

#include "lib/util/clock.h"

static const double RESTORE_WAIT_S = 10;

int lease_create(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
}

int lease_end(int fd, struct error *err)
{
    struct error answer = {""};

    shutdown(fd, SHUT_WR);
    if (!clock_wait_readable(fd, clock_now() + RESTORE_WAIT_S) ||
        recv(fd, answer.text, sizeof answer.text - 1, MSG_DONTWAIT) <= 0)
        return FAIL(err, "the process that changed the GPUs did not answer");
    return strcmp(answer.text, LEASE_ALL_BACK) == 0 ? 0 : FAIL(err, "%s", answer.text);
}
