/* GPU settings that smeter has changed on this machine, and putting them back. */
#include <sys/stat.h>

#include "lib/config/state_dir.h"
#include "lib/gpu/control.h"
#include "lib/util/file.h"
#include "tools/doctor/doctor.h"

static void add_unknown(const char *uuid, const struct error *why, struct findings *findings)
{
    findings_add(findings, LEVEL_WARNING, "settings",
                 "%s is changed, and whether for a running job is not known: %s", uuid, why->text);
    findings_fix(findings, "run this as root");
}

static void check_journal(int state_fd, const char *uuid, struct findings *findings)
{
    struct error why;
    struct journal *journal = journal_open(state_fd, uuid, &why);
    bool is_held = false;

    if (!journal) {
        add_unknown(uuid, &why, findings);
        return;
    }
    for (size_t i = 0; i < journal->holder_count; i++) {
        const struct holder *holder = &journal->holders[i];

        if (holder_is_alive(holder, state_fd)) {
            findings_add(findings, LEVEL_OK, "settings", "%s is set for %s.%s, which is running",
                         uuid, holder->job, holder->step);
            is_held = true;
        }
    }
    if (journal->touched && (!is_held || journal->is_out_of_line)) {
        findings_add(findings, LEVEL_PROBLEM, "settings", "%s was left changed", uuid);
        findings_fix(findings, "as root, run `smeter doctor --restore`");
    }
    journal_close(journal);
}

void doctor_check_gpu_settings(const char *state_dir, struct findings *findings)
{
    size_t before = findings->count;
    struct error why;
    glob_t journals;

    state_dir_find_journals(state_dir, &journals);
    int state_fd = journals.gl_pathc ? state_dir_open(state_dir, &why) : -1;
    for (size_t i = 0; i < journals.gl_pathc; i++) {
        const char *uuid = state_dir_journal_uuid(journals.gl_pathv[i]);

        if (state_fd < 0)
            add_unknown(uuid, &why, findings);
        else
            check_journal(state_fd, uuid, findings);
    }
    if (findings->count == before)
        findings_add(findings, LEVEL_OK, "settings",
                     "no GPU is left changed, by the journals in %s", state_dir);
    file_close(&state_fd);
    globfree(&journals);
}

bool doctor_restore(const char *state_dir, bool force)
{
    struct text log = {0};

    umask(022);
    int status = control_release_all(state_dir, (struct release){force ? "*" : NULL, "*"}, &log);
    fputs(text_str(&log), stdout);
    text_free(&log);
    return status >= 0;
}
