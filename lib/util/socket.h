#ifndef SMETER_UTIL_SOCKET_H
#define SMETER_UTIL_SOCKET_H

#include <stddef.h>
#include <sys/socket.h>

/* Room for one descriptor beside a packet. */
union socket_attachment {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

/* Sends one packet, and with it `attached_fd` unless that is -1. Raises no SIGPIPE. */
int socket_send(int fd, const void *data, size_t size, int attached_fd);

#endif
