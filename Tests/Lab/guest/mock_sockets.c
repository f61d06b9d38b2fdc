// Preloaded inside a namespace host, where the kernel offers no Bluetooth sockets. With it they open, bind and listen,
// nobody ever calls, and every dial fails as if out of range.
#define _GNU_SOURCE
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int family, int type, int protocol) {
  if (family != AF_BLUETOOTH) return syscall(SYS_socket, family, type, protocol);
  return syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | (type & (SOCK_NONBLOCK | SOCK_CLOEXEC)), 0);
}

int bind(int descriptor, __CONST_SOCKADDR_ARG address, socklen_t size) {
  if (address.__sockaddr__->sa_family != AF_BLUETOOTH) return syscall(SYS_bind, descriptor, address.__sockaddr__, size);
  sa_family_t any = AF_UNIX;  // given only a family, the kernel picks a name
  return syscall(SYS_bind, descriptor, &any, sizeof any);
}

int connect(int descriptor, __CONST_SOCKADDR_ARG address, socklen_t size) {
  if (address.__sockaddr__->sa_family != AF_BLUETOOTH) {
    return syscall(SYS_connect, descriptor, address.__sockaddr__, size);
  }
  errno = EHOSTDOWN;
  return -1;
}

int setsockopt(int descriptor, int level, int name, const void *value, socklen_t size) {
  return level == SOL_BLUETOOTH ? 0 : syscall(SYS_setsockopt, descriptor, level, name, value, size);
}
