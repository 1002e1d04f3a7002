#include "spank/monitor/privilege.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void privilege_join_mounts(int fd)
{
    struct stat theirs, ours;

    if (fd >= 0 && fstat(fd, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
        theirs.st_ino != ours.st_ino)
        setns(fd, CLONE_NEWNS);
}

static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};

    return (int)syscall(SYS_capset, &header, none);
}

int privilege_drop(const struct identity *user, struct error *err)
{
    /* A slurmd that is not root runs only its own user's jobs, and cannot set groups. */
    if (geteuid() == 0 && setgroups(user->group_count, user->groups) < 0)
        return FAIL(err, "cannot take the user's groups: %s", strerror(errno));
    /*
     * A new effective id makes a process traceable again where fs.suid_dumpable is 1. The saved id
     * keeps the user out until that is undone, and changing it alone has no such effect.
     */
    if (setresgid(user->gid, user->gid, user->gid) < 0 ||
        setresuid(user->uid, user->uid, (uid_t)-1) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        setresuid(user->uid, user->uid, user->uid) < 0)
        return FAIL(err, "cannot become user %u: %s", user->uid, strerror(errno));
    /* Root's own job keeps root's access to files, as its tasks do. */
    if ((user->uid != 0 && drop_capabilities() < 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return FAIL(err, "cannot give up privileges: %s", strerror(errno));
    return 0;
}
