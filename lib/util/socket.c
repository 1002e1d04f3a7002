#include "lib/util/socket.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int socket_send(int fd, const void *data, size_t size, int attached_fd)
{
    union socket_attachment attachment = {.room = {0}};
    struct iovec body = {(void *)data, size};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};

    if (attached_fd >= 0) {
        attachment.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(attachment.room + CMSG_LEN(0), &attached_fd, sizeof(int));
        packet.msg_control = attachment.room;
        packet.msg_controllen = sizeof attachment.room;
    }
    return TEMP_FAILURE_RETRY(sendmsg(fd, &packet, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}
