libtools_a_SOURCES += \
	tools/plan/campaign.c tools/plan/campaign.h \
	tools/plan/document.c tools/plan/document.h \
	tools/plan/driver.c tools/plan/driver.h \
	tools/plan/dry_run.c \
	tools/plan/execute.c \
	tools/plan/jobs.c tools/plan/jobs.h \
	tools/plan/jobs_follow.c \
	tools/plan/local_workers.c tools/plan/local_workers.h \
	tools/plan/lock.c \
	tools/plan/node_list.c \
	tools/plan/options.c tools/plan/options.h \
	tools/plan/outcome.c tools/plan/outcome.h \
	tools/plan/own_job.c tools/plan/own_job.h \
	tools/plan/parts.h \
	tools/plan/patterns.c \
	tools/plan/picks.c tools/plan/picks.h \
	tools/plan/placement.c tools/plan/placement.h \
	tools/plan/plan.c tools/plan/plan.h \
	tools/plan/plan_json.c \
	tools/plan/progress.c tools/plan/progress.h \
	tools/plan/queue.c tools/plan/queue.h \
	tools/plan/relay.c tools/plan/relay.h \
	tools/plan/run_command.c \
	tools/plan/sbatch.c tools/plan/sbatch.h \
	tools/plan/serve.c \
	tools/plan/settings.c tools/plan/settings.h \
	tools/plan/signals.c tools/plan/signals.h \
	tools/plan/site_limits.c tools/plan/site_limits.h \
	tools/plan/slurm.c tools/plan/slurm.h \
	tools/plan/spawn.c tools/plan/spawn.h \
	tools/plan/srun_errors.c tools/plan/srun_errors.h \
	tools/plan/stage_yaml.c tools/plan/stage_yaml.h \
	tools/plan/submission.c tools/plan/submission.h \
	tools/plan/submitter.c tools/plan/submitter.h \
	tools/plan/survey.c \
	tools/plan/template.c tools/plan/template.h \
	tools/plan/tracker.c tools/plan/tracker.h \
	tools/plan/try.c \
	tools/plan/try_dir.c tools/plan/try_dir.h \
	tools/plan/values.c tools/plan/values.h \
	tools/plan/worker.c tools/plan/worker.h
