// Preloaded: kills the process as soon as it has sent anything that names BlueZ's property "Blocked".
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t sendmsg(int socket, const struct msghdr *message, int flags) {
  ssize_t sent = syscall(SYS_sendmsg, socket, message, flags);
  for (size_t part = 0; part < message->msg_iovlen; part++) {
    if (memmem(message->msg_iov[part].iov_base, message->msg_iov[part].iov_len, "Blocked", 8)) raise(SIGKILL);
  }
  return sent;
}

ssize_t send(int socket, const void *bytes, size_t count, int flags) {
  return sendmsg(socket, &(struct msghdr){.msg_iov = &(struct iovec){(void *)bytes, count}, .msg_iovlen = 1}, flags);
}
