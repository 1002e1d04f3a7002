/*
 * workload loop MILLIONS...   executes that many instructions on CPU 0, on CPU 1, and so on
 * workload pin N COMMAND...   runs the command beside N pinned cycles events on each CPU. One is
 *                             what the NMI watchdog holds.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void execute(long instructions)
{
#ifdef __aarch64__
    long turns = instructions / 2;

    __asm__ volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(turns) : : "cc");
#else
    errx(2, "%ld instructions: the loop is written for aarch64", instructions);
#endif
}

static void loop(int cpu, long millions)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) < 0)
        err(1, "CPU %d", cpu);
    execute(millions * 1000 * 1000);
}

static void pin(long count)
{
    struct perf_event_attr cycles = {.size = sizeof cycles,
                                     .type = PERF_TYPE_HARDWARE,
                                     .config = PERF_COUNT_HW_CPU_CYCLES,
                                     .pinned = 1};

    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
        for (long i = 0; i < count; i++)
            if (syscall(SYS_perf_event_open, &cycles, -1, cpu, -1, 0) < 0)
                err(1, "a pinned event on CPU %ld", cpu);
}

int main(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "pin") == 0) {
        pin(strtol(argv[2], NULL, 10));
        execvp(argv[3], argv + 3);
        err(127, "%s", argv[3]);
    }
    if (argc < 3 || strcmp(argv[1], "loop") != 0)
        errx(2, "usage: workload loop MILLIONS... | workload pin N COMMAND...");
    for (int cpu = 0; cpu < argc - 2; cpu++) {
        long millions = strtol(argv[cpu + 2], NULL, 10);

        if (millions > 0)
            loop(cpu, millions);
    }
    return 0;
}
