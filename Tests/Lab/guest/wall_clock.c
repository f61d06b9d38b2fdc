// Preloaded inside a namespace host, which shares the kernel's clock. It moves the wall clock by the number of days in
// /run/home/clock. libfaketime would also move timers on the boot clock, which no real change of the date does.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static time_t offset(void) {
  char days[16] = {0};
  int saved = errno, file = open("/run/home/clock", O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    if (read(file, days, sizeof days - 1) < 0) abort();
    close(file);
  }
  errno = saved;
  return atol(days) * 24 * 60 * 60;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = syscall(SYS_clock_gettime, clock, now);
  if (result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) now->tv_sec += offset();
  return result;
}

int gettimeofday(struct timeval *now, void *zone) {
  int result = syscall(SYS_gettimeofday, now, zone);
  if (result == 0) now->tv_sec += offset();
  return result;
}

time_t time(time_t *copy) {
  time_t now = syscall(SYS_time, NULL) + offset();
  if (copy) *copy = now;
  return now;
}
