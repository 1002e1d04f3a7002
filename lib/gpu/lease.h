/* The owner's end of a keeper's lease. */
#ifndef SMETER_GPU_LEASE_H
#define SMETER_GPU_LEASE_H

#include "lib/util/error.h"

/* The keeper's last word: this if all is back, else what is not. */
#define LEASE_ALL_BACK "ok"

/* Two close-on-exec sockets: the owner's, then the keeper's. */
int lease_create(int ends[2]);

/* Ends the lease and waits. Fails unless a keeper says that everything is back. */
int lease_end(int fd, struct error *err);

#endif
